"""Writes each student's result and page, and then the sheet and the page of the class."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from grader.export.files import Output, file_stem
from grader.export.sheet import grade_sheet, sheet_row
from grader.feedback.advice import explain
from grader.feedback.overview import Row, class_page, summarise
from grader.feedback.page import student_page
from grader.model.assignment import Assignment
from grader.model.result import Result, Status


class Line(NamedTuple):
    """All that is kept in memory of one student."""

    status: Status
    sheet: tuple[str, ...]
    overview: Row


class Summary(NamedTuple):
    statuses: Counter[Status]
    notices: list[str]


def publish_student(output: Output, assignment: Assignment, result: Result) -> Line:
    result = explain(result, assignment.outline)
    stem = file_stem(result.student)
    page = f"feedback/{stem}.html"
    output.write(f"results/{stem}.json", msgspec.json.encode(result))
    output.write(page, student_page(result))
    return Line(result.status, sheet_row(result, list(assignment.settings.steps)), summarise(result, page))


def publish_class(
    output: Output, assignment: Assignment, lines: Sequence[Line], notices: list[str]
) -> Summary:
    output.write("grades.csv", grade_sheet((line.sheet for line in lines), list(assignment.settings.steps)))
    output.write(
        "index.html", class_page(assignment.settings.title, [line.overview for line in lines], notices)
    )
    return Summary(Counter(line.status for line in lines), notices)
