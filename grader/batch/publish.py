"""Writes each student's result and page, and then the sheet and the page of the class."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from grader.batch.changes import CHANGES, Change, replace_result, report_changes
from grader.batch.store import RESUBMITTED
from grader.export.files import OWN, Output, file_stem
from grader.export.sheet import grade_sheet, sheet_row
from grader.feedback.advice import explain
from grader.feedback.overview import Row, class_page, summarise
from grader.feedback.page import student_page
from grader.model.assignment import Assignment
from grader.model.result import Result, Status

MARKS = "marks.csv"


class Line(NamedTuple):
    """All that is kept in memory of one student."""

    status: Status
    score: float | None
    unmarked: int  # lines of the marks that wait for a person
    change: Change | None
    other_code: bool  # than in the last run
    frozen_out: bool  # they handed in again, and that was not graded
    sheet: tuple[str, ...]
    overview: Row


class Summary(NamedTuple):
    statuses: Counter[Status]
    notices: list[str]
    changes: list[Change]
    files: dict[str, str]  # what each file that is worth opening is for, by its name in the folder


def publish_student(output: Output, assignment: Assignment, result: Result) -> Line:
    result = explain(result, assignment.outline)
    page = f"feedback/{file_stem(result.student)}.html"
    change, other_code = replace_result(output, result)
    output.write(page, student_page(result))
    unmarked = sum(line.points is None for line in result.adjustments)
    row = sheet_row(result, list(assignment.settings.steps))
    frozen_out = RESUBMITTED in result.notes
    return Line(
        result.status, result.score, unmarked, change, other_code, frozen_out, row, summarise(result, page)
    )


def publish_class(
    output: Output, assignment: Assignment, lines: Sequence[Line], notices: list[str]
) -> Summary:
    sheet = grade_sheet((line.sheet for line in lines), list(assignment.settings.steps))
    notices = write_sheet(output, "grades.csv", sheet.encode(errors="backslashreplace")) + notices
    if waiting := sum(bool(line.unmarked) for line in lines):
        notices.insert(0, f"Not fully marked yet: {waiting:,} of {len(lines):,}. Enter the rest in {MARKS}.")
    page = class_page(assignment.settings.title, [line.overview for line in lines], notices)
    output.write("index.html", page)
    changes = [line.change for line in lines if line.change]
    report_changes(output, changes)
    files = {
        "grades.csv": "the grades",
        "index.html": "the class, for staff",
        "feedback": "a page for each student",
    }
    files |= {MARKS: "for your own marks, overrides and comments"} if (output.folder / MARKS).exists() else {}
    files |= {CHANGES: "whose score moved, and why"} if changes else {}
    return Summary(Counter(line.status for line in lines), notices, changes, files)


def write_sheet(output: Output, name: str, content: bytes) -> list[str]:
    """People type into any spreadsheet that they open. Set such a file aside, and return a notice of it."""
    notices, record = [], f"{OWN}/{name}.sha256"
    old = output.read(name)
    if old and old != content and _digest(old) != output.read(record):
        names = (name.replace(".", f"-edited-{number}.") for number in count(1))
        kept = next(each for each in names if output.read(each) in (None, old))
        output.write(kept, old)
        notices.append(f"{name} had been edited, and is kept as {kept}. Only entries in {MARKS} count.")
    output.write(name, content)
    output.write(record, _digest(content))
    return notices


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
