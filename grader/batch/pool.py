"""Where submissions run, and the threads that feed it."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from grader.model.assignment import Assignment
from grader.model.report import Plan, Report
from grader.model.submission import Submission
from grader.running.runner import Runner

T = TypeVar("T")
R = TypeVar("R")

MANY = 20  # submissions for each worker, from which on it pays to warm the worker up


class Pool(Protocol):
    size: int  # how many threads keep it busy

    def guards(self) -> tuple[str, ...]: ...

    def plan(self) -> Plan: ...

    def run(self, submission: Submission, plan: Plan, key: str) -> Report:
        """Wait for one report. Any thread may call this."""

    def cancel(self) -> None:
        """Make every waiting `run` raise soon."""

    def close(self) -> None: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    def __init__(
        self, assignment: Assignment, jobs: int, students: int, private: Iterable[Path], confine: bool
    ):
        self.size = max(1, min(jobs, students))
        many = students >= MANY * self.size
        self._runners = [Runner(assignment, private, confine, many) for _ in range(self.size)]
        self._idle: queue.SimpleQueue[Runner] = queue.SimpleQueue()
        for runner in self._runners:
            self._idle.put(runner)

    def guards(self) -> tuple[str, ...]:
        return self._runners[0].guards()

    def plan(self) -> Plan:
        return self._runners[0].plan()

    def run(self, submission: Submission, plan: Plan, key: str) -> Report:
        runner = self._idle.get()
        try:
            return runner.run(submission, plan, key)
        finally:
            self._idle.put(runner)

    def cancel(self) -> None:
        for runner in self._runners:
            runner.cancel()

    def close(self) -> None:
        for runner in self._runners:
            runner.close()


def in_threads(
    work: Callable[[T], R], items: Sequence[T], pool: Pool, advance: Callable[[], None]
) -> list[R]:
    """Each thread takes the next item when it is free, so that a slow one holds up no other."""
    waiting: Iterator[int] = iter(range(len(items)))
    results: dict[int, R] = {}
    errors: list[BaseException] = []
    ended = threading.Semaphore(0)

    def serve() -> None:
        try:
            while not errors and (index := next(waiting, None)) is not None:
                results[index] = work(items[index])
                advance()
        except BaseException as error:
            errors.append(error)
            pool.cancel()
        finally:
            ended.release()

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(pool.size)]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            while not ended.acquire(timeout=0.2):  # Windows takes Ctrl-C only between waits.
                pass
    except KeyboardInterrupt as error:
        errors.insert(0, error)
        pool.cancel()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(items))]
