"""The main job: from a class's submissions to its grades and pages."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import msgspec
from msgspec.structs import replace

from grader.batch.pool import LocalPool, Pool, cores, in_threads
from grader.batch.publish import Line, Summary, publish_class, publish_student
from grader.course.load import course_folder
from grader.export.files import Output, file_stem, open_output, refuse_unfit
from grader.intake import Entry, read_class
from grader.model.assignment import Assignment
from grader.model.errors import GraderError
from grader.model.report import Plan, Report
from grader.model.submission import Submission
from grader.running.key import class_key, report_key
from grader.running.runner import unguarded
from grader.scoring.score import score


@dataclass(frozen=True)
class Options:
    submissions: Path
    out: Path
    jobs: int | None = None
    confinement: Literal["auto", "required", "off"] = "auto"
    scheduler: str | None = None


class Watcher(Protocol):
    """Whoever tells the instructor how it goes."""

    def warn(self, text: str) -> None: ...

    def progress(self, total: int) -> AbstractContextManager[Callable[[], None]]: ...


def grade(assignment: Assignment, options: Options, watcher: Watcher) -> Summary:
    folder = Path(assignment.folder)
    inputs = (options.submissions, folder, course_folder(folder, "solutions"))
    refuse_unfit(options.out, assignment.name, inputs)
    intake = read_class(options.submissions, assignment)
    with closing(_pool(assignment, options, len(intake.entries))) as pool:
        guards = pool.guards()
        if gaps := unguarded(guards):
            if options.confinement == "required":
                remedy = "Grade on Linux 5.13 or later, with Landlock on and libseccomp installed."
                raise GraderError("--require-confinement", f"on this system {gaps}.", remedy)
            watcher.warn(f"Not confined: here {gaps}. The limits on time, memory and output still hold.")
        plan = pool.plan()
        key = class_key(assignment, plan, guards)
        with open_output(options.out, assignment.name, inputs) as output:

            def grade_one(entry: Entry) -> Line:
                report = _report(entry.load(), output, pool, plan, key)
                return publish_student(output, assignment, score(assignment, plan, report))

            with watcher.progress(len(intake.entries)) as advance:
                lines = in_threads(grade_one, intake.entries, pool, advance)
            notices = [*intake.strays, *_left_over(output, intake.entries)]
            return publish_class(output, assignment, lines, notices)


def _pool(assignment: Assignment, options: Options, students: int) -> Pool:
    if options.scheduler:
        from grader.batch.cluster import ClusterPool

        return ClusterPool(assignment, options.scheduler, options.jobs, options.confinement != "off")
    private = (options.submissions, options.out)
    return LocalPool(assignment, options.jobs or cores(), students, private, options.confinement != "off")


def _report(submission: Submission, output: Output, pool: Pool, plan: Plan, key: str) -> Report:
    """`reports/` is the one store: resuming, regrading and skipping unchanged work are all this look-up."""
    name, key = f"reports/{file_stem(submission.receipt.student)}.json", report_key(key, submission)
    report = None
    with suppress(msgspec.DecodeError):
        report = msgspec.json.decode(output.read(name) or b"", type=Report)
    if report and report.grader and report.grader.key == key:
        report = replace(report, grader=replace(report.grader, receipt=submission.receipt))
    else:
        report = pool.run(submission, plan, key)
    output.write(name, msgspec.json.encode(report))
    return report


def _left_over(output: Output, entries: list[Entry]) -> list[str]:
    present = {f"{file_stem(entry.student)}.json" for entry in entries}
    others = sorted(set(os.listdir(output.folder / "results")) - present)
    names = ", ".join(name.removesuffix(".json") for name in others[:10]) + (", ..." if others[10:] else "")
    return [
        f"Graded earlier but not in this run, so not in grades.csv (their pages are kept): {names}"
    ] * bool(others)
