"""The instructor's own gradebook, from an LMS or a plain roster, with one column filled in."""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from msgspec import Struct

from grader.export.table import Table, key, number, read_table
from grader.model.errors import GraderError, did_you_mean
from grader.model.result import points_text
from grader.model.times import written_time

# The keys of headers, the likeliest to hold a submission's id first.
ID_HEADERS = (
    *("identifier", "id", "studentid", "username", "orgdefinedid", "sisuserid", "sisloginid", "sid"),
    *("userid", "studentnumber", "studentno", "idnumber", "login", "netid", "githubusername"),
    *("rosteridentifier", "email", "emailaddress", "student"),
)
NAME_HEADERS = (
    ("fullname",),
    ("firstname", "lastname"),
    ("firstname", "surname"),
    ("name",),
    ("studentname",),
    ("student",),
)
GRADE_HEADERS = ("grade", "score", "mark", "points")
PARTICIPANT = re.compile(r"\D+?(\d+)")
MAXIMA = (  # the ways in which a header gives its column's maximum, the surest first
    r"(?:Total.?Pts:|Max.?Points:|\(out of|\(max\.?:?|\(/|\s/)\s*(\d[\d.,]*)",
    r"\[[^][:]*:\s*(\d[\d.,]*)[^][]*\]\s*\|",  # Blackboard, in any language
    r"[(\[]\s*(\d[\d.,]*)\s*(?:pts?|points?|marks?)\.?\s*[)\]]",
)
POINTS_POSSIBLE = re.compile(r"points.?possible", re.IGNORECASE)
EXTENDED = "granted until:"
WORKSHEET_COLUMNS = 6  # Moodle translates its headers, but always has at least this many
NOT_STUDENTS = ("pointspossible", "total", "average", "mean", "")
KEPT_GRADES = ("ex", "n/a", "excused", "exempt")


class Person(Struct, frozen=True):
    """A student's row."""

    row: int
    ids: tuple[str, ...]  # the first is the one that this LMS's downloads use
    name: str
    # Moodle's worksheet also has these.
    group: str = ""
    status: str = ""
    submitted: datetime | None = None
    extension: datetime | None = None

    @property
    def is_draft(self) -> bool:
        return self.status.lower().startswith("draft")

    @property
    def has_unread_extension(self) -> bool:
        return EXTENDED in self.status and not self.extension

    @property
    def is_late(self) -> bool:
        return any(part.endswith(" late") for part in self.status.lower().split(" - "))


class Layout(Struct, frozen=True):
    """How one LMS's gradebook is known, and which of its columns hold grades."""

    lms: str
    fits: Callable[[list[str]], bool]  # the headers
    id_header: str
    grade: str  # a pattern for a header, whose group is the item's title


def _has(*wanted: str) -> Callable[[list[str]], bool]:
    return lambda headers: set(wanted) <= set(map(key, headers))


def _some(pattern: str) -> Callable[[list[str]], bool]:
    return lambda headers: any(re.search(pattern, header, re.IGNORECASE) for header in headers)


MOODLE = Layout("Moodle", _has("identifier", "grade"), "identifier", r"(Grade)")
LAYOUTS = (
    MOODLE,
    Layout("Blackboard", _some(r"\|\s*\d+$"), "username", r"(?!.*: up to )(.*?)\s*(?:\[[^[]*\])?\s*\|\s*\d+"),
    Layout("Brightspace", _some(r"^End.of.Line|^OrgDefinedId"), "", r"(.*)\sPoints\sGrade\s*(?:<.*>)?"),
    Layout("Canvas", _has("id", "section", "sisloginid"), "id", r"(.*?)\s*\(\d+\)"),
    Layout("Canvas", lambda h: _has("id", "section")(h) and _some(r"\(\d+\)$")(h), "id", r"(.*?)\s*\(\d+\)"),
    Layout("roster", lambda headers: True, "", r"(.*?)\s*(?:\(.*\)|/\s*[\d.,]+)?"),
)


class Gradebook(Struct, frozen=True):
    table: Table
    lms: str
    people: list[Person]
    column: int
    maximum: float | None  # None when the file does not say
    decimal_mark: str

    @property
    def heading(self) -> str:
        return self.table.headers[self.column]

    def grade(self, person: Person) -> str:
        return self.table.cell(person.row, self.column)

    def is_excused(self, person: Person) -> bool:
        return self.grade(person).lower() in KEPT_GRADES

    def fill(self, person: Person, score: float, out_of: float) -> None:
        """Only ever writes a number: Canvas reads a blank cell as "erase this grade"."""
        exact = Decimal(str(score))
        if self.maximum and out_of:
            exact = exact * Decimal(str(self.maximum)) / Decimal(str(out_of))
        scaled = float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))
        if number(self.grade(person)) != scaled:
            self.table.put(person.row, self.column, points_text(scaled).replace(".", self.decimal_mark))


def read_gradebook(
    path: Path, titles: tuple[str, ...], column: str = "", from_moodle: bool = False
) -> Gradebook:
    """`titles` are what the assignment's column may be called, and `column` is the instructor's choice."""

    def is_header(keys: list[str]) -> bool:
        known = not {*ID_HEADERS, "name", "fullname"}.isdisjoint(keys)
        return known or (from_moodle and sum(map(bool, keys)) >= WORKSHEET_COLUMNS)

    remedy = (
        'Give the gradebook as the LMS exports it, or a roster with a column "id", "username" or "email".'
    )
    table = read_table(path, is_header, remedy)
    layout = next(layout for layout in LAYOUTS if layout.fits(table.headers))
    if from_moodle and layout.lms == "roster" and len(table.headers) >= WORKSHEET_COLUMNS:
        translated = all(re.fullmatch(r"\D{4,}\d+", table.cell(row, 0)) for row in table.body())
        layout = MOODLE if translated else layout
    people = _people(table, layout)
    if not people:
        raise GraderError(path, "it lists no students.", remedy)
    chosen = _named_column(table, layout, column) if column else _evident_column(table, layout, titles)
    return Gradebook(table, layout.lms, people, chosen, _maximum(table, layout, chosen), _decimal_mark(table))


def _people(table: Table, layout: Layout) -> list[Person]:
    at = {key(header): column for column, header in reversed(list(enumerate(table.headers)))}
    if layout is MOODLE:
        at = {"identifier": 0, "fullname": 1} | at
    id_headers = [each for each in dict.fromkeys([layout.id_header, *ID_HEADERS]) if each and each in at]
    name_headers = next((each for each in NAME_HEADERS if at.keys() >= set(each)), ())
    if name_headers == ("student",) and len(id_headers) > 1 and layout.lms != "roster":
        id_headers.remove("student")
    people = []
    for row in table.body():
        ids = [table.cell(row, at[header]).lstrip("#'") for header in id_headers]
        name = " ".join(table.cell(row, at[header]) for header in name_headers).strip()
        if layout is MOODLE and (participant := PARTICIPANT.fullmatch(ids[0])):
            ids[0] = participant[1]
        if (layout.id_header in at and not ids[0]) or not (any(ids) or name) or name == "Student, Test":
            continue
        if key(name or "".join(ids)) in NOT_STUDENTS and len(set(filter(None, [*ids, name]))) == 1:
            continue
        person = Person(row, tuple(filter(None, ids)), name)
        if layout is MOODLE:
            status = table.cell(row, at.get("status"))
            submitted = written_time(table.cell(row, at.get("lastmodifiedsubmission")))
            extension = written_time(status.partition(EXTENDED)[2].partition(" - ")[0])
            person = Person(
                row, person.ids, name, table.cell(row, at.get("group")), status, submitted, extension
            )
        people.append(person)
    return people


def _grade_columns(table: Table, layout: Layout) -> dict[int, str]:
    identity = {*ID_HEADERS, *(header for each in NAME_HEADERS for header in each), "section", "group", ""}
    return {
        column: match[1]
        for column, header in enumerate(table.headers)
        if key(header) not in identity and (match := re.fullmatch(layout.grade, header, re.I | re.S))
    }


def _named_column(table: Table, layout: Layout, name: str) -> int:
    titles = _grade_columns(table, layout)
    headers = dict(enumerate(table.headers))
    for names, same in ((headers, str.strip), (headers, key), (titles, key)):
        found = [column for column, each in names.items() if same(each) == same(name)]
        if len(found) > 1:
            raise _which_column(table, f'several columns are called "{name}".', found)
        if found and (found[0] in titles or (layout is MOODLE and not titles and found[0] > 1)):
            return found[0]
    if layout.lms == "roster" and not did_you_mean(name, table.headers):
        return table.add_column(name)
    raise _which_column(table, f'no column of grades is called "{name}".', list(titles))


def _evident_column(table: Table, layout: Layout, wanted: tuple[str, ...]) -> int:
    titles = _grade_columns(table, layout)
    keys = {key(title) for title in wanted}
    found = [c for c, title in titles.items() if keys & set(map(key, [title, *re.split(": | - ", title)]))]
    if layout.lms != "roster":
        found = found or list(titles)
    elif not titles:
        return table.add_column("score")
    else:
        found = found or [column for column, title in titles.items() if key(title) in GRADE_HEADERS]
        if not found and len(titles) == 1 and not any(table.cell(row, *titles) for row in table.body()):
            found = list(titles)
    if len(found) != 1:
        raise _which_column(table, "it is not clear which column to fill in.", found or list(titles))
    return found[0]


def _which_column(table: Table, problem: str, columns: list[int]) -> GraderError:
    headers = table.headers
    choices = ", ".join(f'"{headers[column]}"' for column in columns or range(len(headers)))
    return GraderError(table.path, problem, f"Name it with --column. The columns are: {choices}.")


def _maximum(table: Table, layout: Layout, column: int) -> float | None:
    row, place = table.header_row, column
    header = table.headers[column].replace("(%)", "(out of 100)")
    text = next((match[1] for form in MAXIMA if (match := re.search(form, header, re.IGNORECASE))), "")
    if layout is MOODLE:
        keys = [key(header) for header in table.headers]
        row, place = table.body()[0], keys.index("maximumgrade") if "maximumgrade" in keys else column + 1
        text = table.cell(row, place) or "blank"
    for each in table.body():
        if POINTS_POSSIBLE.search("".join(table.rows[each])):
            row, text = each, table.cell(each, column)
            break
    if not text:
        return None
    if (maximum := number(text)) is None or maximum < 0 or re.fullmatch(r"\d{1,3}[.,]\d{3}", text):
        problem = f'the maximum grade, "{text}", is not a number that can be read in only one way.'
        raise GraderError(
            table.place(row, place), problem, "Write it like 10.00. A scale cannot be filled in."
        )
    return maximum


def _decimal_mark(table: Table) -> str:
    for row in table.body():
        for column in range(len(table.rows[row])):
            if match := re.fullmatch(r"\d+([.,])\d\d?", table.cell(row, column)):
                return match[1]
    return "," if table.separator == ";" else "."
