"""Puts a diagnosis on each failed check, and picks the next action."""

from msgspec.structs import replace

from grader.feedback.diagnoses.generic import generic
from grader.feedback.example import Listing
from grader.feedback.focus import choose
from grader.model.assignment import Definition
from grader.model.result import Check, Result


def explain(result: Result, outline: tuple[Definition, ...]) -> Result:
    listing = Listing(result.sources)

    def advised(check: Check) -> Check:
        if check.state != "failed" or not check.failure:
            return check
        return replace(check, advice=generic(check.failure))

    steps = tuple(replace(step, checks=tuple(map(advised, step.checks))) for step in result.steps)
    result = replace(result, steps=steps)
    focus = choose(result, listing)
    return replace(result, next_action=focus.advice if focus else None)
