"""Checks one folder exactly as `grade` would grade it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from grader.model.errors import GraderError, did_you_mean
from grader.model.result import Result
from grader.running.runner import Runner


class Checker:
    """Keeps its worker warm between checks. Modules load after the worker starts, so both cores are busy."""

    def __init__(
        self, folder: Path, assignment: str | None = None, confine: bool = True, labels_only: bool = False
    ) -> None:
        """With `assignment`, run all of its tests. Without, run the public ones of the kit in `folder`."""
        self.folder = folder
        if not folder.exists():
            raise GraderError(folder, "there is no such folder.", "Give the folder that holds your work.")
        if assignment:
            from grader.course.load import load_assignment

            self.assignment, self._plan = load_assignment(assignment), None
        else:
            from grader.course.kit import read_kit

            kit = read_kit(folder)
            self.assignment, self._plan = kit.assignment, kit.plan
        if labels_only:
            settings = replace(self.assignment.settings, hidden_feedback="label")
            self.assignment = replace(self.assignment, settings=settings)
        self.runner = Runner(self.assignment, [folder], confine)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.runner.close()

    def check(self, step: str | None = None) -> Result:
        from grader.feedback.advice import explain
        from grader.intake import read_folder
        from grader.scoring.score import score

        assignment = self.assignment
        submission = read_folder(self.folder, assignment)
        plan = self._plan = self._plan or self.runner.plan()
        if step and step not in (steps := dict.fromkeys(test.step for test in plan.tests)):
            remedy = did_you_mean(step, steps) or f"The steps are: {', '.join(steps) or 'none'}."
            raise GraderError(step, "no step of this name has checks here.", remedy)
        result = score(assignment, plan, self.runner.run(submission, plan))
        if step and result.steps:
            (only,) = (item for item in result.steps if item.id == step)
            result = replace(result, steps=(only,), score=only.score, max_score=only.max_score)
        return explain(result, assignment.outline)

    def watch(self, step: str | None = None) -> Iterator[Result]:
        """Yield a result now, and another after each change in the folder."""
        import watchfiles

        # It yields once with no change when it has begun to listen, so that no save goes unseen.
        changes = watchfiles.watch(self.folder, debounce=200, rust_timeout=100, yield_on_timeout=True)
        for count, changed in enumerate(changes):
            if changed or not count:
                yield self.check(step)


def all_pass(result: Result) -> bool:
    return result.status == "graded" and all(check.state == "passed" for check in result.checks)
