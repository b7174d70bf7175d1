"""Makes the pages from JSON reports alone. Only the solution runs, to learn the list of tests."""

from pathlib import Path

from grader.batch.publish import Line, Summary, publish_class, publish_student
from grader.export.files import open_output, refuse_unfit
from grader.model.assignment import Assignment
from grader.model.errors import GraderError
from grader.model.submission import fold
from grader.running.runner import Runner
from grader.scoring.plain import read_report
from grader.scoring.score import score

MAX_REPORT_BYTES = 200_000_000


def make_pages(assignment: Assignment, reports: Path, out: Path) -> Summary:
    refuse_unfit(out, assignment.name, [Path(assignment.folder)])
    files = sorted(reports.iterdir()) if reports.is_dir() else []
    paths = [path for path in files if path.suffix.lower() == ".json" and not path.name.startswith("._")]
    if not paths:
        raise GraderError(
            reports, "this is not a folder of JSON reports.", "Give one with STUDENT.json files in it."
        )
    with Runner(assignment) as runner:
        plan = runner.plan()
    lines: dict[str, Line] = {}
    notices = []
    with open_output(out, assignment.name) as output:
        for path in paths:
            if path.stat().st_size > MAX_REPORT_BYTES:
                notices.append(f"{path.name} was left out: it is over {MAX_REPORT_BYTES // 10**6} MB.")
                continue
            report = read_report(path.read_text("utf-8-sig", "replace"), path.stem, assignment, plan)
            result = score(assignment, plan, report)
            if fold(result.student) in lines:
                notices.append(f'{path.name} was left out: it is a second report for "{result.student}".')
            else:
                lines[fold(result.student)] = publish_student(output, assignment, result)
        return publish_class(output, assignment, list(lines.values()), notices)
