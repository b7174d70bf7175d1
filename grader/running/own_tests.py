"""Marks the student's own tests: they pass on the solution, exercise it, and catch planted bugs.

Their tests run beside the solution, so nothing that such a run produced is shown but the names of tests.
"""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from grader.model.assignment import Assignment, StudentTests
from grader.model.evidence import Failure, Suspicion
from grader.model.report import PlannedTest, TestEntry
from grader.running.messages import Job, function_of
from grader.running.tally import Tally, failure_in, verdict

PREFIX = "<own tests>"


def planned(assignment: Assignment) -> Iterator[PlannedTest]:
    for step, tests in _marked(assignment):
        yield _test(step, "pass", "Your tests pass on correct code.", hidden=False)
        if tests.exercise:
            yield _test(step, "exercise", "Your tests use every function that they should.", hidden=False)
        for number, bug in enumerate(assignment.planted, 1):
            yield _test(step, f"catch{number}", f"Your tests catch this bug: {bug.label}", hidden=True)


def _marked(assignment: Assignment) -> list[tuple[str, StudentTests]]:
    return [(id, step.student_tests) for id, step in assignment.settings.steps.items() if step.student_tests]


def _id(step: str, name: str) -> str:
    return f"{PREFIX}::{step}::{name}"


def _test(step: str, name: str, label: str, hidden: bool) -> PlannedTest:
    return PlannedTest(_id(step, name), label, (_id(step, name),), step, hidden=hidden)


def mark(
    assignment: Assignment, files: dict[str, bytes], run: Callable[[Job], Tally], main: Tally
) -> Iterator[TestEntry]:
    """Yield the entries of the planned tests. What a person should see is added to `main`."""
    for step, tests in _marked(assignment):
        solution = {name: text for name, text in assignment.solution.items() if name != tests.file}
        own = {name: content for name, content in files.items() if name not in solution}
        job = Job(own, suites=(tests.file,), solution=solution, watch=tests.exercise)
        tally = run(job) if tests.file in files else Tally()
        main.review += tally.review
        if tally.suspicions and not main.suspicions:
            main.suspicions.append(Suspicion(f"tampers with the grader while {tests.file} runs"))
        passing = tuple(nodeid for nodeid, entry in tally.entries.items() if not failure_in(entry))
        yield verdict(_id(step, "pass"), _not_passing(tally, tests.file, files, secret=bool(solution)))
        if tests.exercise:
            used = {name for names in tally.ran.values() for name in names}
            unused = ", ".join(name for name in tests.exercise if name not in used)
            yield verdict(
                _id(step, "exercise"), _rule(f"No test of yours runs {unused}.") if unused else None
            )
        for number, bug in enumerate(assignment.planted, 1):
            broken = solution | {bug.file: assignment.solution[bug.file].replace(bug.old, bug.new)}
            caught = False
            if passing:  # A test that fails on correct code too has caught nothing.
                trial = run(replace(job, solution=broken, cases=passing, stop_at_failure=True, watch=()))
                caught = any(failure_in(trial.entry(nodeid)) for nodeid in passing)
            missed = _rule("Your tests did not notice this bug. Add a test that passes only without it.")
            yield verdict(_id(step, f"catch{number}"), None if caught else missed)


def _rule(message: str) -> Failure:
    return Failure("rule", message)


def _not_passing(tally: Tally, file: str, files: dict[str, bytes], secret: bool) -> Failure | None:
    failures = {case.nodeid: failure_in(tally.entry(case.nodeid)) for case in tally.cases}
    failing = {nodeid: failure for nodeid, failure in failures.items() if failure}
    if any(problem.place.file == file for problem in tally.problems.values()) or tally.uncollected:
        return _rule(f"A part of {file} does not load. Run `pytest {file}` to see why.")
    if not failures:
        return _rule(f"{file} has no test. A test is a function whose name starts with test_.")
    if not failing:
        return None
    # A test can be given any name as it runs, so only names that stand in the student's file are shown.
    written = set(re.findall(r"\w+", files[file].decode(errors="replace")))
    names = dict.fromkeys(function_of(nodeid).rpartition("::")[2] for nodeid in failing)
    shown = ", ".join(name for name in names if name in written) or "a test"
    if secret:
        return _rule(f"On correct code, {shown} fails. Check what it expects against the handout.")
    waiting = (failure for failure in failing.values() if failure.kind == "stub")
    return next(waiting, None) or _rule(f"On your code, {shown} fails. Run `pytest {file}` to see why.")
