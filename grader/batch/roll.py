"""Who is in the class: the download, joined to the gradebook and to the marks sheet."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from grader.batch.publish import Line
from grader.batch.store import ABSENT, stored_report
from grader.export.files import Output
from grader.export.gradebook import Gradebook, Person
from grader.export.marks import Sheet, completed, unused_entries
from grader.export.roster import Roster, join
from grader.intake import Entry, Intake
from grader.model.errors import some
from grader.model.marks import Marks
from grader.model.submission import Receipt, Submission, fold


class Student(Struct, frozen=True):
    receipt: Receipt  # before any file is read
    entry: Entry | None  # None for somebody in the gradebook who handed nothing in
    rows: list[Person]  # of the gradebook; a team has several
    marks: Marks

    def load(self) -> Submission:
        return self.entry.with_receipt(self.receipt).load() if self.entry else Submission(self.receipt, {})


Graded = list[tuple[Student, Line]]


def call_roll(
    intake: Intake, gradebook: Gradebook | None, sheet: Sheet, output: Output
) -> tuple[list[Student], list[str]]:
    """Return the students and the notices. The sheet gets its new rows at once, so no later save is lost."""
    receipts = [entry.receipt for entry in intake.entries]
    told = {each.student: id for each in receipts if (id := sheet.marks(each.student).gradebook_id)}
    roster = join(receipts, intake.format, gradebook, told) if gradebook else Roster({}, [], [], [])
    taken = {fold(receipt.student) for receipt in receipts}
    found: list[tuple[Receipt, Entry | None, list[Person]]] = [
        (_with_gradebook(entry.receipt, rows), entry, rows)
        for entry in intake.entries
        for rows in [roster.rows.get(entry.student, [])]
    ]
    absent = list(_absent(roster.absent, taken, output))
    found += [(receipt, None, [person]) for receipt, person in absent]
    ids = [_id_in_sheet(receipt, rows, sheet, taken) for receipt, _, rows in found]
    students = [Student(*each, sheet.marks(id)) for id, each in zip(ids, found, strict=True)]
    students = list(map(_held_for_extension, students)) if sheet.settings.rules.late else students
    notices = unused_entries(sheet, ids)
    names = [student.receipt.name for student in students]
    if content := completed(sheet, zip(ids, names, strict=True), bool(roster.doubts)):
        output.write(sheet.table.path.name, content)
    if absent:
        notices.append(f"In the gradebook, but handed nothing in: {some([who(each) for each, _ in absent])}.")
    if drafts := [each for each in students if each.entry and any(row.is_draft for row in each.rows)]:
        notices.append(f"Drafts that were never submitted, but are graded: {named(drafts)}.")
    if roster.by_name:
        notices.append(f"Found in the gradebook by name, as no id matched: {some(roster.by_name)}.")
    if roster.doubts:
        notices.append(f"To say whose row is whose, fill in gradebook_id in {sheet.table.path.name}:")
    return sorted(students, key=lambda student: student.receipt.student), notices + roster.doubts


def who(receipt: Receipt) -> str:
    return f"{receipt.student} ({receipt.name})" if receipt.name else receipt.student


def named(students: list[Student]) -> str:
    return some([who(student.receipt) for student in students])


def _with_gradebook(receipt: Receipt, rows: list[Person]) -> Receipt:
    """A gradebook spells names better than a download does, and Moodle's has the times."""
    if not rows:
        return receipt
    return replace(
        receipt,
        name=(len(rows) == 1 and rows[0].name) or receipt.name,
        submitted=receipt.submitted or max((row.submitted for row in rows if row.submitted), default=None),
        extension=max((row.extension for row in rows if row.extension), default=None),
        late=receipt.late or all(row.is_late for row in rows),
    )


def _held_for_extension(student: Student) -> Student:
    entered = student.marks.extension or student.marks.extra_time is not None
    if entered or not any(row.has_unread_extension for row in student.rows):
        return student
    reason = "The worksheet grants an extension whose date cannot be read. Enter it in the marks sheet."
    return replace(student, receipt=replace(student.receipt, review=(*student.receipt.review, reason)))


def _absent(people: list[Person], taken: set[str], output: Output) -> Iterator[tuple[Receipt, Person]]:
    """Give each an id that nobody has, and add it to `taken`."""
    for person in people:
        choices = (*person.ids, person.name, f"gradebook row {person.row + 1}")
        student = next(each for each in choices if each and fold(each) not in taken)
        taken.add(fold(student))
        earlier = stored_report(output, student)
        # A download of only the latecomers must not wipe out the pages of everybody else.
        if not (earlier and earlier.tests):
            yield Receipt(student, person.name, unusable=ABSENT), person


def _id_in_sheet(receipt: Receipt, rows: list[Person], sheet: Sheet, taken: set[str]) -> str:
    """Whoever got a row under their gradebook id, while they had handed nothing in, keeps that row."""
    earlier = [id for row in rows[:1] for id in row.ids[:1] if len(rows) == 1 and fold(id) not in taken]
    return next(filter(sheet.lists, [receipt.student, *earlier]), receipt.student)
