"""Code that was left out: syntax errors, and statements that failed at top level."""

from grader.feedback.example import Listing
from grader.model.evidence import Problem
from grader.model.result import Advice


def diagnose_problem(problem: Problem, listing: Listing) -> Advice:
    text = f"Python cannot run {listing.name(problem.place)}: {problem.failure.message}"
    return Advice("Syntax error" if problem.kind == "syntax" else "Code at top level", text, problem.place)
