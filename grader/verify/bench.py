"""Tries versions of a solution against an assignment's tests, on every core."""

import os
import queue
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from msgspec.structs import replace

from grader.model.assignment import Assignment
from grader.model.errors import GraderError
from grader.model.report import Plan, Report
from grader.model.submission import Receipt, Submission
from grader.running.runner import Runner

MOST_WORKERS = 8  # beyond this, starting a worker takes longer than its share of the work


class Bench:
    def __init__(self, assignment: Assignment, confine: bool, jobs: int = MOST_WORKERS) -> None:
        self.assignment, self.confine = assignment, confine
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        count = max(1, min(cores, jobs, MOST_WORKERS))
        self._runners = [Runner(assignment, confine=confine, many=jobs > 20 * count) for _ in range(count)]
        self._threads = ThreadPoolExecutor(count)
        self._idle: queue.SimpleQueue[Runner] = queue.SimpleQueue()
        for runner in self._runners:
            self._idle.put(runner)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for runner in self._runners:
            runner.cancel()
        self._threads.shutdown(cancel_futures=True)
        for runner in self._runners:
            runner.close()

    def plan(self) -> Plan:
        return self._runners[0].plan()

    def run(
        self, trials: Iterable[tuple[dict[str, str], Plan]], stop_at_failure: bool = False
    ) -> list[Report]:
        """Each trial is the text of some files, and the tests to run on them."""

        def run_one(trial: tuple[dict[str, str], Plan]) -> Report:
            texts, plan = trial
            submission = Submission(Receipt("trial"), {name: text.encode() for name, text in texts.items()})
            runner = self._idle.get()
            try:
                report = runner.run(submission, plan, stop_at_failure=stop_at_failure)
            finally:
                self._idle.put(runner)
            if report.grader and report.grader.error:  # It must never pass for a bug that was caught.
                raise GraderError(self.assignment.folder, report.grader.error, "Run this again.")
            return report

        return list(self._threads.map(run_one, trials))


def only_step(plan: Plan, step: str) -> Plan:
    return replace(plan, tests=tuple(test for test in plan.tests if test.step == step))
