"""The files that go back to the LMS: the gradebook, and the zip of feedback."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from zipfile import ZipFile

import msgspec

from grader.batch.publish import write_sheet
from grader.batch.roll import Graded, Student, named, who
from grader.export.feedback_zip import TAKES_FEEDBACK, add, feedback_file
from grader.export.files import OWN, Output, file_stem
from grader.export.gradebook import Gradebook, Person
from grader.feedback.text import student_text
from grader.model.errors import some
from grader.model.result import Result, points_text

GRADEBOOK = "gradebook.csv"
FEEDBACK_ZIP = "feedback.zip"
NO_GRADE = ("", "-", "needs grading", "needs marking", "in progress")


def hand_back(
    output: Output, source: str, gradebook: Gradebook | None, graded: Graded, maximum: float, partial: bool
) -> tuple[dict[str, str], list[str]]:
    """Return what each file that was written is for, and the notices. `source` is the download's format."""
    files: dict[str, str] = {}
    notices: list[str] = []
    if gradebook:
        done, notices = _fill_gradebook(output, gradebook, graded, maximum, partial)
        files[GRADEBOOK] = f"to upload: {done}"
    elif (output.folder / GRADEBOOK).exists():
        notices.append(f"{GRADEBOOK} is from an earlier run. Give --gradebook to bring it up to date.")
    if source in TAKES_FEEDBACK:
        worksheet = gradebook is not None and source == gradebook.lms == "Moodle"
        notices += _zip_feedback(output, source, graded, worksheet)
        files[FEEDBACK_ZIP] = f"to upload to {source}"
    return files, notices


def _fill_gradebook(
    output: Output, gradebook: Gradebook, graded: Graded, maximum: float, partial: bool
) -> tuple[str, list[str]]:
    """Write the gradebook with every settled score in it. Return what was done, and the notices."""
    claims: defaultdict[Person, list[tuple[Student, float]]] = defaultdict(list)
    remarks: defaultdict[str, list[str]] = defaultdict(list)
    for student, line in graded:
        if line.status == "review":
            remarks["Not in the gradebook until you enter yes under reviewed"].append(who(student.receipt))
        elif line.unmarked and not partial:
            remarks["Not in the gradebook until fully marked, or with --partial"].append(who(student.receipt))
        elif line.score is not None:
            for person in student.rows:
                claims[person].append((student, line.score))
    filled = 0
    for person, rivals in claims.items():
        (student, score), old = rivals[0], gradebook.grade(person)
        if any(other != score for _, other in rivals):
            students = named([each for each, _ in rivals])
            remarks["Not in the gradebook, as they share a row but not a score"].append(students)
        elif gradebook.is_excused(person):
            remarks["Excused in the gradebook, and left so"].append(who(student.receipt))
        else:
            gradebook.fill(person, score, maximum)
            filled += 1
            if old.lower() not in NO_GRADE and (new := gradebook.grade(person)) != old:
                remarks["Grades that were replaced"].append(f"{student.receipt.student} ({old} to {new})")
    done = f'"{gradebook.heading}" is filled in for {filled:,} of {len(gradebook.people):,}'
    if not gradebook.maximum:
        done += f", out of {points_text(maximum)}"
    elif gradebook.maximum != maximum:
        done += f", scaled from {points_text(maximum)} to {points_text(gradebook.maximum)}"
    notices = [f"{remark}: {some(names)}." for remark, names in remarks.items()]
    return done, notices + write_sheet(output, GRADEBOOK, gradebook.table.encoded())


def _zip_feedback(output: Output, lms: str, graded: Graded, worksheet: bool) -> list[str]:
    """The pages are read back one at a time, so that the class's feedback is never all in memory."""
    left_out = []
    draft = output.folder / OWN / "draft-feedback.zip"
    with ZipFile(draft, "w") as archive:
        for student, line in graded:
            if student.entry and line.status in ("graded", "missing"):
                stem = file_stem(student.receipt.student)
                page, text = (
                    output.read(f"feedback/{stem}.html") or b"",
                    functools.partial(_text, output, stem),
                )
                files = [
                    file
                    for name in _uploads(student, worksheet)
                    if (file := feedback_file(lms, name, page, text))
                ]
                for file in files:
                    add(archive, *file)
                left_out += [] if files else [student]
    draft.replace(output.folder / FEEDBACK_ZIP)
    notice = (
        f"{lms} cannot take these students' feedback by zip, so send them their pages: {named(left_out)}."
    )
    return [notice] if left_out else []


def _uploads(student: Student, worksheet: bool) -> Iterator[str]:
    """Moodle names a team's work by the group's number, but takes feedback only by participants' numbers."""
    if worksheet:
        yield from (f"Participant_{row.ids[0]}_assignsubmission_file_" for row in student.rows)
    else:
        yield student.receipt.upload


def _text(output: Output, stem: str) -> str:
    return student_text(msgspec.json.decode(output.read(f"results/{stem}.json") or b"", type=Result))
