"""The marks sheet: the one file in which a person enters things. The grader only adds rows and columns."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from grader.export.table import Table, key, number, read_table
from grader.model.assignment import Settings
from grader.model.errors import GraderError, did_you_mean
from grader.model.marks import Marks
from grader.model.result import points_text
from grader.model.rules import RubricItem
from grader.model.submission import Receipt, fold
from grader.model.times import written_time

YES = ("yes", "y", "x", "true", "1", "ok", "done", "\N{CHECK MARK}")
NO = ("no", "n", "false", "0")
DURATION = re.compile(r"\+?(?P<length>[\d.,]+) *(?:(?P<hours>h|hrs?|hours?)|d|days?)", re.IGNORECASE)
# What a spreadsheet would run as a formula, or turn into another number or a date.
NOT_KEPT_AS_TYPED = re.compile(r"(?![1-9]\d{0,10}$)[\W\d]|(?:true|false)$", re.IGNORECASE)


def read_marks(path: Path, settings: Settings, students: list[str]) -> tuple[dict[str, Marks], list[str]]:
    """Return what has been entered, by student, and notices of entries that could not be used."""
    _check_rubric_ids(settings)
    if not path.exists():
        return {}, []
    table = _read(path)
    columns = _columns(table, settings)
    by_id = {fold(student): student for student in students}
    by_rough = {key(student).lstrip("0"): student for student in students}
    entered: dict[str, Marks] = {}
    strangers = []
    for row in table.body():
        marks = _marks(table, row, columns, settings)
        if marks == Marks():
            continue
        typed = table.cell(row, columns["student"]).removeprefix("'")
        place = table.place(row, columns["student"])
        if student := by_id.get(fold(typed)):
            if entered.setdefault(student, marks) != marks:
                raise GraderError(place, f'an earlier row has other entries for "{typed}".', "Keep one row.")
        elif near := by_rough.get(key(typed.removesuffix(".0")).lstrip("0")):
            remedy = (
                f"If that is the student, type '{near} with its apostrophe, so that a spreadsheet keeps it."
            )
            raise GraderError(
                place, f'"{typed}" is no student\'s id, but is a near match for "{near}".', remedy
            )
        else:
            strangers.append(f'row {row + 1} ("{typed}")')
    notices = _unused_columns(table, columns)
    if strangers:
        notices.append(f"{path.name} has entries for nobody in this class: {', '.join(strangers[:20])}.")
    return entered, notices


def prepared_sheet(path: Path, settings: Settings, receipts: list[Receipt]) -> bytes | None:
    """Return the sheet with the rows and columns that it lacks, or None when it lacks none."""
    table = _read(path) if path.exists() else Table(path, [["student", "name"]], ["\r\n"])
    size = len(table.rows), len(table.headers)
    columns = _columns(table, settings)
    for name, header in _headers(settings).items():
        if name not in columns:
            table.add_column(header)
    listed = {fold(table.cell(row, columns["student"]).removeprefix("'")) for row in table.body()}
    for receipt in receipts:
        if fold(receipt.student) not in listed:
            row = table.add_row()
            for name, text in (("student", receipt.student), ("name", receipt.name)):
                if name in columns:
                    table.put(row, columns[name], "'" + text if NOT_KEPT_AS_TYPED.match(text) else text)
    return None if size == (len(table.rows), len(table.headers)) else table.encoded()


def _headers(settings: Settings) -> dict[str, str]:
    headers = {
        name: f"{name} ({'out of' if item.points >= 0 else 'deduct up to'} {points_text(abs(item.points))})"
        for name, item in settings.rubric.items()
    }
    names = ["override", "comment", "reviewed"]
    names += ["submitted", "extension"] if settings.rules.late else []
    names += ["unfreeze"] if settings.rules.freeze else []
    return headers | {name: name for name in names}


def _check_rubric_ids(settings: Settings) -> None:
    taken = {"student", "name", "", *READERS}
    for name in settings.rubric:
        if key(name) in taken or "(" in name:
            problem = "the marks sheet cannot have a column of its own by that name."
            raise GraderError(f"assignment.toml, [rubric.{name}]", problem, "Choose another id.")
        taken.add(key(name))


def _read(path: Path) -> Table:
    remedy = 'Its first row needs the column "student". To start again, move the file away.'
    return read_table(path, lambda keys: "student" in keys, remedy)


def _columns(table: Table, settings: Settings) -> dict[str, int]:
    known = {key(name): name for name in ("student", "name", *READERS, *settings.rubric)}
    columns: dict[str, int] = {}
    for column, header in enumerate(table.headers):
        name = known.get(key(header.partition("(")[0]))
        if name and columns.setdefault(name, column) != column:
            raise GraderError(table.path, f'two columns are called "{name}".', "Keep one of them.")
    return columns


def _unused_columns(table: Table, columns: dict[str, int]) -> list[str]:
    return [
        f'The column "{header}" of {table.path.name} is not used. {did_you_mean(header, columns)}'.strip()
        for column, header in enumerate(table.headers)
        if column not in columns.values() and any(table.cell(row, column) for row in table.body())
    ]


def _marks(table: Table, row: int, columns: dict[str, int], settings: Settings) -> Marks:
    items, fields = {}, {}
    for name, column in columns.items():
        if text := table.cell(row, column):
            try:
                if name in settings.rubric:
                    items[name] = _item(text, settings.rubric[name])
                elif name in READERS:
                    fields[name] = READERS[name](text)
            except ValueError as error:
                raise GraderError(table.place(row, column), f'"{text[:80]}" {error}') from None
    return Marks(items, **fields)


def _item(text: str, item: RubricItem) -> float:
    most = abs(item.points)
    if item.points < 0 and not text[-1].isdigit():
        return item.points if _yes(text) else 0
    points = _number(text, most)
    if abs(points) > most or (points < 0 <= item.points):
        raise ValueError(f"is not between 0 and {points_text(most)}.")
    return points if item.points >= 0 else 0 - abs(points)


def _number(text: str, most: float = 1e6) -> float:
    if (value := number(text)) is None:
        raise ValueError("is not a number. Leave the cell blank until there is one.")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and value * 1000 <= most:
        raise ValueError("could be read in two ways. Use no thousands separator, and two decimals at most.")
    return value


def _score(text: str) -> float:
    if (score := _number(text)) < 0:
        raise ValueError("is below 0. An override is the final score, not a change to it.")
    return score


def _yes(text: str) -> bool:
    if text.lower() not in YES + NO:
        raise ValueError('is neither "yes" nor "no".')
    return text.lower() in YES


def _time(text: str, other_forms: str = "") -> datetime:
    if time := written_time(text.removeprefix("'")):
        return time
    problem = "is not a date with a time of day that can be read in only one way."
    raise ValueError(
        f"{problem} Write it like 2031-03-04T21:26, which a spreadsheet leaves alone{other_forms}."
    )


def _extension(text: str) -> datetime | timedelta:
    if (match := DURATION.fullmatch(text)) and (length := _number(match["length"])) < 10_000:
        return timedelta(hours=length if match["hours"] else 24 * length)
    return _time(text, ', or like "2 days" or "36 hours"')


READERS: dict[str, Callable[[str], Any]] = {
    "override": _score,
    "comment": str,
    "reviewed": _yes,
    "submitted": _time,
    "extension": _extension,
    "unfreeze": _yes,
}
