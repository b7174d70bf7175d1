"""What a student's feedback holds, in order, with each mistake explained once."""

from typing import NamedTuple

from grader.feedback.diagnoses.problems import diagnose_problem
from grader.feedback.example import Example, Listing, failure_example, problem_example
from grader.feedback.focus import Focus, choose
from grader.feedback.wording import remark
from grader.model.evidence import Place
from grader.model.result import Advice, Check, Result, StepResult


class Entry(NamedTuple):
    """A check as it is shown."""

    check: Check
    remark: str = ""
    example: Example | None = None
    leads: bool = False  # it is the next action, so it is explained at the top
    repeats: bool = False  # its mistake has been explained already


class Layout(NamedTuple):
    listing: Listing
    focus: Focus | None
    problems: list[tuple[Advice, Example]]  # less the one in focus
    steps: list[tuple[StepResult, list[Entry]]]


def lay_out(result: Result, only: str | None = None) -> Layout:
    listing = Listing(result.sources)
    focus = choose(result, listing, only)
    problems = [
        (diagnose_problem(problem, listing), problem_example(problem, listing))
        for problem in result.problems
        if not (focus and focus.problem is problem)
    ]
    explained = {_mistake(advice) for advice, _ in problems} | ({_mistake(focus.advice)} if focus else set())

    def entry(check: Check) -> Entry:
        if check.state != "failed" or not check.failure:
            return Entry(check, remark(check, result.steps))
        if focus and focus.check is check:
            return Entry(check, leads=True)
        example = failure_example(check.failure, check.advice, listing)
        if not check.advice:
            return Entry(check, example=example)
        repeats = _mistake(check.advice) in explained
        explained.add(_mistake(check.advice))
        return Entry(check, example=example, repeats=repeats)

    steps = [
        (step, [entry(check) for check in step.checks]) for step in result.steps if only in (None, step.id)
    ]
    return Layout(listing, focus, problems, steps)


def _mistake(advice: Advice) -> tuple[str, Place | str]:
    """One cause at one line is one mistake, whatever values the words quote."""
    return advice.cause, advice.place or advice.text
