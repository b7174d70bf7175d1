"""The regrade report: whose score moved since the last run that finished, and why."""

import csv
import io
import shutil
from typing import NamedTuple

import msgspec

from grader.export.files import OWN, Output, file_stem
from grader.export.sheet import as_text
from grader.model.result import Result, points_text
from grader.scoring.changes import what_moved

CHANGES = "changes.csv"
BEFORE = f"{OWN}/before"  # results that have been replaced, until their changes are reported


class Change(NamedTuple):
    student: str
    name: str
    old_score: str
    new_score: str
    why: str


def replace_result(output: Output, result: Result) -> tuple[Change | None, bool]:
    """Store the result. Return how the score moved, and whether the code is other than it was."""
    name, new = f"{file_stem(result.student)}.json", msgspec.json.encode(result)
    old = output.read(f"{BEFORE}/{name}") or output.read(f"results/{name}") or new
    change, other_code = _compare(old, result) if old != new else (None, False)
    if change or other_code:
        output.write(f"{BEFORE}/{name}", old)
    output.write(f"results/{name}", new)
    return change, other_code


def report_changes(output: Output, changes: list[Change]) -> None:
    if changes or output.read(CHANGES):
        text = io.StringIO()
        csv.writer(text).writerows([Change._fields, *(map(as_text, change) for change in changes)])
        output.write(CHANGES, text.getvalue())
    shutil.rmtree(output.folder / BEFORE, ignore_errors=True)


def _compare(stored: bytes, new: Result) -> tuple[Change | None, bool]:
    try:
        old = msgspec.json.decode(stored, type=Result)
    except msgspec.DecodeError:
        return None, False
    why = what_moved(old, new)
    change = Change(new.student, new.name, points_text(old.score), points_text(new.score), why)
    return change if why else None, old.sources != new.sources
