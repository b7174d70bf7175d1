"""Charges a mistake once: a failed test runs again with the solution's version of earlier failed steps."""

from collections.abc import Callable

from msgspec.structs import replace

from grader.model.assignment import Assignment
from grader.model.report import Evidence, Plan, PlannedTest, TestEntry
from grader.running.messages import Job
from grader.running.tally import Tally, failure_in


def follow_through(
    assignment: Assignment, plan: Plan, job: Job, main: Tally, run: Callable[[Job], Tally]
) -> dict[str, TestEntry]:
    """Return the entries of the excused cases. Only pass or fail is read from the second runs."""

    def fails(test: PlannedTest) -> bool:
        return any(failure_in(main.entry(case)) for case in test.cases)

    excused: dict[str, TestEntry] = {}
    failed: list[str] = []
    functions = [item for item in assignment.outline if item.kind == "function"]
    for step, settings in assignment.settings.steps.items():
        if settings.student_tests:
            continue
        failing = [test for test in plan.tests if test.step == step and fails(test)]
        own = tuple(item for item in assignment.outline if step in item.steps)
        swap = tuple(item for item in functions if item not in own and not set(failed).isdisjoint(item.steps))
        watch = tuple(item.name for item in functions if item in own)
        if failing and swap and watch and step not in main.untouched:
            cases = tuple(case for test in failing for case in test.cases)
            solution = {item.file: assignment.solution[item.file] for item in swap}
            second = run(replace(job, cases=cases, solution=solution, swap=swap, keep=own, watch=watch))
            main.review += second.review
            lenders = tuple(earlier for earlier in failed if any(earlier in item.steps for item in swap))
            for test in list(failing):
                passes = not any(failure_in(second.entry(case)) for case in test.cases)
                if passes and any(second.ran[case] for case in test.cases) and not second.suspicions:
                    failing.remove(test)
                    for entry in map(main.entry, test.cases):
                        evidence = replace(entry.metadata or Evidence(), passes_with=lenders)
                        excused[entry.nodeid] = replace(entry, metadata=evidence)
        if failing or step in main.untouched:
            failed.append(step)
    return excused
