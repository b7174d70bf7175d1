"""The sentences that the page, the plain text and the terminal share."""

from collections.abc import Iterable

from grader.model.result import Adjustment, Check, Result, StepResult, points_text

STATES = {"passed": "passed", "failed": "failed", "not_started": "not started", "waiting": "waiting"}
UNGRADED = {
    "review": "A person will look at this work before it gets its score.",
    "missing": "There was nothing to grade.",
    "error": "The grader could not grade this work. That is not your fault: tell your instructor.",
}


def score_text(result: Result) -> str:
    score = f"{points_text(result.score)} / {points_text(result.max_score)}"
    return f"{score} so far" if result.provisional else score


def step_score(step: StepResult) -> str:
    return f"{points_text(step.score)} / {points_text(step.max_score)}"


def adjustment_text(line: Adjustment) -> str:
    if line.points is None:
        return "not marked yet" + (f" (out of {points_text(line.max_points)})" if line.max_points else "")
    return points_text(line.points) + (f" / {points_text(line.max_points)}" if line.max_points else "")


def step_name(step_id: str, steps: Iterable[StepResult] = ()) -> str:
    title = next((step.title for step in steps if step.id == step_id), "")
    return f'"{title or step_id}"'


def remark(check: Check, steps: tuple[StepResult, ...] = ()) -> str:
    """Say why a check has its state, where that is another step's doing."""
    if check.passes_with:
        names = listed([step_name(step, steps) for step in check.passes_with])
        return (
            f"This earns its marks: it passes with a correct version of {names}. A mistake costs only once."
        )
    if check.state == "waiting" and check.waiting_for:
        return f"This needs {step_name(check.waiting_for, steps)} first."
    return ""


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
