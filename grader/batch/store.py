"""What one run leaves for the next: the reports, and the work that each grade was given for."""

import os
from typing import Literal

import msgspec
from msgspec.structs import replace

from grader.export.files import OWN, Output, file_stem
from grader.model.errors import GraderError, some
from grader.model.report import Report
from grader.model.submission import Submission

ABSENT = "Nothing was handed in."
RESUBMITTED = "You handed in again after your work had been graded. The grade is for the earlier work."


class Kept(msgspec.Struct, frozen=True):
    format: Literal[1]
    submission: Submission


def stored_report(output: Output, student: str) -> Report | None:
    return _report_at(output, file_stem(student))


def _report_at(output: Output, stem: str) -> Report | None:
    try:
        return msgspec.json.decode(output.read(f"reports/{stem}.json") or b"", type=Report)
    except msgspec.DecodeError:
        return None


def store_report(output: Output, student: str, report: Report) -> None:
    output.write(f"reports/{file_stem(student)}.json", msgspec.json.encode(report))


def left_over(output: Output, students: list[str]) -> list[str]:
    """Return a notice of the students of earlier runs who are not in this one."""
    stems = {
        name.removesuffix(".json") for name in os.listdir(output.folder / "results") if name.endswith(".json")
    }
    others = []
    for stem in sorted(stems - set(map(file_stem, students))):
        report = _report_at(output, stem)
        if report and report.grader and report.grader.receipt.unusable == ABSENT:
            # They may have handed in since, under another id, and there is no work here to lose.
            for name in (f"feedback/{stem}.html", f"reports/{stem}.json", f"results/{stem}.json"):
                (output.folder / name).unlink(missing_ok=True)
        else:
            others.append(stem)
    notice = (
        f"Graded earlier but not in this run, so not in grades.csv (their pages are kept): {some(others)}"
    )
    return [notice] if others else []


def keep_work(output: Output, submission: Submission) -> None:
    """This is done for every assignment, because a course may freeze its grades after giving them."""
    receipt = submission.receipt
    receipt = replace(receipt, notes=tuple(note for note in receipt.notes if note != RESUBMITTED))
    kept = Kept(1, Submission(receipt, submission.files))
    output.write(_work_name(receipt.student), msgspec.json.encode(kept))


def as_first_graded(output: Output, submission: Submission) -> Submission:
    """Return the work that was graded before, if any, so that a corrected test can still regrade it."""
    now, name = submission.receipt, _work_name(submission.receipt.student)
    if (stored := output.read(name)) is None:
        return submission
    try:
        first = msgspec.json.decode(stored, type=Kept).submission
    except msgspec.DecodeError as error:
        remedy = "Restore it, or delete it to grade the student's latest work."
        raise GraderError(
            output.folder / name, f"this frozen work cannot be read: {error}.", remedy
        ) from None
    then = first.receipt
    if (first.files, then.file_name) == (submission.files, now.file_name):
        # The same work, handed in once more, is no later than it was.
        receipt = replace(now, submitted=then.submitted or now.submitted, late=then.late and now.late)
    else:
        notes = (RESUBMITTED, *then.notes)
        receipt = replace(then, name=now.name, extension=now.extension, upload=now.upload, notes=notes)
    return Submission(receipt, first.files)


def _work_name(student: str) -> str:
    return f"{OWN}/work/{file_stem(student)}.json"
