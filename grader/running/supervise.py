"""Runs a job to its end: reads its events, holds it to its limits, and goes on after a hang or a crash."""

import os
import re
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from grader.model.assignment import Assignment
from grader.model.errors import GraderError
from grader.model.evidence import Failure, Place, Suspicion
from grader.running import launch, messages, workspace
from grader.running.launch import WorkerLost
from grader.running.messages import Job, Setup
from grader.running.meter import Meter
from grader.running.tally import Tally, failure_in

TICK = 0.05
LAST_WORDS_SECONDS = 0.5
SETUP_SECONDS = 120  # for our own work: starting up, and drawing like_solution's inputs
MAX_PROCESSES_FOR_A_JOB = 500
MIN_FREE_BYTES = 4 * 2**20
FROM_OUTSIDE = (1, 9, 15)  # SIGHUP, SIGKILL and SIGTERM, which are seldom the code's own doing
DECODER = msgspec.json.Decoder(messages.AnyEvent)


class Cancelled(Exception):
    """The run was called off, and nothing of it may be stored."""


class Forged(Exception):
    pass


class Supervisor:
    """Owns one worker and its folder."""

    def __init__(
        self, assignment: Assignment, private: tuple[str, ...], confine: bool, warm_up: bool
    ) -> None:
        self.cancelled = threading.Event()
        self.preload: tuple[str, ...] = ()
        self._settings = assignment.settings
        self._given = assignment.provided | {
            # Python files reach the job as compiled code. pytest only needs to see their names.
            name: b"" if name.endswith(".py") else content
            for name, content in assignment.suite.items()
        }
        suite, provided = (
            {name: content for name, content in files.items() if name.endswith(".py")}
            for files in (assignment.suite, assignment.provided)
        )
        self._setup = Setup(
            home="",
            settings=assignment.settings,
            suite=suite,
            provided=provided,
            starter=assignment.starter,
            outline=assignment.outline,
            private=private,
            fork=launch.can_fork(),
            confine=confine,
            warm_up=warm_up,
        )
        self._open()

    def _open(self) -> None:
        self._home = workspace.create()
        workspace.fill(self._home, self._given)
        self._launcher = launch.launcher_for(replace(self._setup, home=str(self._home)))

    def close(self) -> None:
        self._launcher.close()
        workspace.remove(self._home)

    def guards(self) -> tuple[str, ...]:
        try:
            return ("time", "memory", "output", *self._launcher.guards())
        except WorkerLost as error:
            raise self._with_log(error) from None

    def _with_log(self, error: WorkerLost) -> Exception:
        with suppress(OSError):
            log = (self._home / launch.LOG_FILE).read_text("utf-8", "replace").strip()[-2000:]
            if log.startswith("ERROR: "):  # pytest's word on its own settings
                problem = log.removeprefix("ERROR: ").replace(f"{self._home / workspace.WORK}{os.sep}", "")
                return GraderError("pytest's settings", problem, "Correct them in the assignment's folder.")
            return WorkerLost(f"{error}\n{log}".strip())
        return error

    def run(self, job: Job) -> Tally:
        for last_try in (False, True):
            try:
                return self._run(job)
            except WorkerLost as error:
                cause = self._with_log(error)
                self.close()
                self._open()
                if last_try:
                    raise cause from None
        raise AssertionError

    def _run(self, job: Job) -> Tally:
        tally = Tally()
        rest: Job | None = job
        limit = self._settings.limits.submission_seconds
        for _ in range(MAX_PROCESSES_FOR_A_JOB):
            if rest is None:
                break
            if tally.seconds > limit:
                reason = f"The submission used up its {limit:g} s in all, so some checks were not run."
                tally.review.append(reason)
                tally.uncollected[""] = Failure("not_run", reason)
                break
            failure = self._run_process(replace(rest, token=os.urandom(8).hex()), tally)
            rest = tally.blame(failure, rest) if failure else None if tally.done else tally.rest_of(rest)
        else:
            tally.review.append("The submission crashed so often that some checks were not run.")
        if any(map(failure_in, tally.entries.values())) or tally.problems or tally.uncollected:
            self._require_disk_space()
        return tally

    def _require_disk_space(self) -> None:
        """A test that failed for want of space must not become a mark."""
        if shutil.disk_usage(self._home).free < MIN_FREE_BYTES:
            raise GraderError(self._home.parent, "this disk is full.", "Free some space, and run this again.")

    def _run_process(self, job: Job, tally: Tally) -> Failure | None:
        """Return what killed the process, if anything did."""
        files = self._given | job.files | ({} if job.swap else dict.fromkeys(job.solution, b""))
        self._launcher.guards()  # The worker reads pytest's settings from the folder: wait for that.
        workspace.fill(self._home, files)
        meter = Meter(self._settings.limits, self._home, sum(map(len, files.values())))
        tally.begin()
        self._launcher.start(job, self.preload)
        try:
            failure = self._watch(job, tally, meter)
        finally:
            code = self._launcher.end()
            tally.seconds += meter.spent
        if not tally.ready:
            raise WorkerLost(f"a process ended with code {code} before it ran any of the submission")
        if failure and failure.kind == "crash" and not failure.message:
            failure = replace(failure, message=_cause_of_death(code))
            if -code in FROM_OUTSIDE:
                tally.review.append("A check was killed, perhaps by a person or for want of memory.")
        if failure and not failure.trace:
            failure = replace(failure, trace=self._dumped_trace(job))
        return failure

    def _watch(self, job: Job, tally: Tally, meter: Meter) -> Failure | None:
        events = self._events(job.token.encode())
        try:
            for event in events:
                if isinstance(event, messages.Stopped):
                    return event.failure
                if event:
                    tally.take(event)
                    if tally.done or (isinstance(event, messages.Finished) and event.last):
                        return None
                    continue
                if self.cancelled.is_set():
                    raise Cancelled
                processes = self._launcher.processes()
                if excess := meter.check(processes, tally.phase, self._seconds_for(tally)):
                    return self._with_last_words(excess, events)
                if tally.seconds + meter.spent > self._settings.limits.submission_seconds:
                    return None
        except Forged:
            tally.take(messages.Found(suspicion=Suspicion("writes to the channel that carries the results")))
            return Failure("crash", "The code wrote into the grader's own channel.")
        return Failure("crash")

    def _seconds_for(self, tally: Tally) -> float:
        if tally.drawing or not tally.ready:
            return SETUP_SECONDS
        in_test = tally.test and not tally.statement
        return self._settings.timeout if in_test else self._settings.limits.import_seconds

    def _events(self, token: bytes) -> Iterator[messages.Event | None]:
        """Yield each event, and None at each tick, until the process ends."""
        pending = bytearray()
        tick = time.monotonic() + TICK
        dead = False
        while (chunk := self._launcher.read(max(0, tick - time.monotonic()))) != b"":
            if chunk:
                pending += chunk
                *lines, pending = pending.split(b"\n") if b"\n" in chunk else [pending]
                for line in filter(None, lines):
                    try:
                        if not line.startswith(token):
                            raise Forged
                        yield DECODER.decode(line[len(token) :])
                    except (msgspec.DecodeError, UnicodeDecodeError):
                        raise Forged from None
                if len(pending) > messages.MAX_EVENT_BYTES:
                    raise Forged
            elif dead:  # What it started keeps the channel open.
                return
            if time.monotonic() >= tick:
                yield None
                dead = not self._launcher.alive()
                tick = time.monotonic() + TICK

    def _with_last_words(self, excess: Failure, events: Iterator[messages.Event | None]) -> Failure:
        """Add where the code was. The verdict stands whatever the process says or does meanwhile."""
        if excess.kind == "limit":
            return excess
        self._launcher.interrupt()
        deadline = time.monotonic() + LAST_WORDS_SECONDS
        with suppress(Forged):  # The interruption may have cut an event short.
            for event in events:
                if isinstance(event, messages.Stopped):
                    return replace(event.failure, kind=excess.kind, message=excess.message)
                if isinstance(event, messages.Finished) or time.monotonic() > deadline:
                    break
        return excess

    def _dumped_trace(self, job: Job) -> tuple[Place, ...]:
        """Read the student's line from the stack that a dying or stuck interpreter wrote."""
        with suppress(OSError), open(self._home / messages.STACK_FILE, errors="replace") as file:
            for path, line, function in re.findall(
                r'File "(.*)", line (\d{1,9}) in (\S+)', file.read(20_000)
            ):
                name = path.removeprefix(f"{self._home / workspace.WORK}{os.sep}").replace(os.sep, "/")
                if name in job.files:
                    return (Place(name, int(line), function),)
        return ()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"Python ended suddenly, with exit code {code}."
    return f"Python crashed: {(signal.strsignal(-code) or 'unknown signal').lower()}."
