"""Drives pytest through one job, and reports each test as it ends."""

import inspect
import os
import sys
import unittest
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest import outcomes, python, runner
from msgspec.structs import replace
from pytest_jsonreport.serialize import make_teststage

from grader import testing
from grader.model.assignment import is_public
from grader.model.evidence import Failure
from grader.model.report import Evidence, TestEntry
from grader.running import messages
from grader.running.messages import Case, Setup, function_of
from grader.running.meter import out_of_memory
from grader.running.tally import verdict
from grader.running.worker import tamper
from grader.running.worker.failures import frames_of
from grader.running.worker.modules import module_name
from grader.running.worker.probe import Probe
from grader.running.worker.seeding import seed_everything
from grader.running.worker.values import clean
from grader.running.workspace import TEMP

if sys.platform != "win32":
    import resource

UNUSED_PLUGINS = ("pastebin", "junitxml", "setuponly", "setupplan", "stepwise", "faulthandler")
CONFIG_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
OUR_FRAMES = 40  # the grader's share of the recursion limit

# pytest's own account of a failure is slow to make, and quotes the test.
pytest.Item._repr_failure_py = python.Function._repr_failure_py = lambda *_, **__: ""  # type: ignore[method-assign,assignment]


class Reporter:
    """The pytest plugin. It is registered once in the worker, and given a probe in each job."""

    probe: Probe

    def __init__(self, serve: Callable[[pytest.Session], None]) -> None:
        self._serve = serve
        self.uncollected: dict[str, Failure] = {}
        self.stages: dict[str, pytest.TestReport] = {}
        self.failure: Failure | None = None
        self.outcome = "passed"

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in ("step(id, weight=1): the step that a test checks", "transcript: show what it prints"):
            config.addinivalue_line("markers", marker)
        config.pluginmanager.unregister(name="terminalreporter")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True  # Each job collects for itself, because collecting imports the student's code.

    def pytest_keyboard_interrupt(self) -> None:
        os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._serve(session)
        return True

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        """A test file among the solution's is the student's to write, or provided: it is not a suite."""
        shared = self.probe.shared
        name = os.path.relpath(collection_path, shared.root).replace(os.sep, "/")
        return (
            True
            if name in self.probe.job.files or name in shared.setup.provided.keys() - shared.setup.suite
            else None
        )

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            self.probe.channel.send(messages.Collecting(collector.nodeid))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if not report.passed and (call := getattr(report, "call", None)):
            error = call.excinfo.value
            # pytest wraps the cause in a message that quotes the test's source.
            while type(error).__module__.startswith("_pytest") and error.__cause__:
                error = error.__cause__
            self.uncollected[collector.nodeid.removeprefix(".")] = self._failure_of(error)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        """Subtests come through here too, which is how a failed one is never lost."""
        raised = call.excinfo  # pytest is about to put its own exception in place of a SkipTest.
        report = yield
        raised = raised or call.excinfo
        is_subtest = call.when == "call" and self._in_subtest(sys._getframe())
        if not is_subtest:
            self.stages[call.when] = report
        if not report.passed and self.outcome == "passed":
            failure = self._failure_of(raised.value) if raised else Failure("assertion", "It passed.")
            if report.skipped:
                if is_subtest and self._skipped_by_suite(call):
                    return report
                failure = replace(failure, kind="skip")
            self.failure = self.probe.with_context(failure)
            skipped = "xfailed" if hasattr(report, "wasxfail") else "skipped"
            self.outcome = skipped if report.skipped else "failed" if call.when == "call" else "error"
        return report

    def _in_subtest(self, frame: Any) -> bool:
        while frame.f_globals.get("__name__") not in (
            "_pytest.runner",
            "_pytest.subtests",
            "_pytest.unittest",
        ):
            frame = frame.f_back
        return bool(frame.f_globals["__name__"] != "_pytest.runner")

    def _skipped_by_suite(self, call: pytest.CallInfo[None]) -> bool:
        error: BaseException | None = call.excinfo.value if call.excinfo else None
        while error and not self.probe.failures.own(frames_of(error)):
            error = error.__context__
        return error is None

    def _failure_of(self, error: BaseException) -> Failure:
        if isinstance(error, pytest.FixtureLookupError):
            return Failure("exception", f"fixture '{error.argname}' not found", "FixtureLookupError")
        return self.probe.failures.of(error, self.probe.comparisons.failed)


def with_pytest(setup: Setup, serve: Callable[[pytest.Session], None]) -> None:
    """Configure pytest for the current folder, and call `serve` with the session."""
    pytest.main(pytest_arguments(setup.home), [Reporter(serve)])


def pytest_arguments(home: str) -> list[str]:
    unused = [
        *UNUSED_PLUGINS,
        *(["doctest"] * (not any(name.endswith((".txt", ".rst")) for name in os.listdir()))),
    ]
    settings = next((name for name in CONFIG_FILES if os.path.isfile(name)), os.devnull)
    arguments = [f"-pno:{name}" for name in unused]
    arguments += ["-c", settings, "--rootdir=.", "--confcutdir=.", "--noconftest", "--override-ini=addopts="]
    arguments += [
        "--assert=plain",
        "--capture=no",
        "--tb=no",
        f"--basetemp={os.path.join(home, TEMP, 'pytest')}",
    ]
    return [*arguments, f"--override-ini=cache_dir={os.path.join(home, TEMP, 'cache')}"]


def run_job(session: pytest.Session, probe: Probe) -> None:
    job, channel = probe.job, probe.channel
    reporter = next(
        item for item in session.config.invocation_params.plugins or () if isinstance(item, Reporter)
    )
    reporter.probe = probe
    already_imported = set(sys.modules) if job.reference else set()
    channel.send(messages.Ready())
    probe.examine()
    _prepare_interpreter(probe)
    items = _collect(session, reporter)
    _check_framework(probe)
    for index, (nodeid, item) in enumerate(items):
        probe.begin(nodeid)
        channel.send(messages.Started(nodeid))
        following = items[index + 1][1] if index + 1 < len(items) else None
        finished = _run_test(nodeid, item, following, reporter)
        if not following:
            _check_framework(probe)
        channel.add(finished)
        if finished.last:
            return
    libraries = _libraries(probe, already_imported) if job.reference else ()
    channel.add(messages.Done(libraries, probe.import_raised, tuple(sorted(probe.absent))))


def _prepare_interpreter(probe: Probe) -> None:
    root = probe.shared.root
    sys.dont_write_bytecode = True
    sys.argv[:] = ["pytest"]
    sys.path.insert(0, root)
    sys.path_importer_cache.pop(root, None)
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    setup = probe.shared.setup
    for name in (*probe.shared.listed, *map(module_name, (*setup.provided, *setup.suite))):
        sys.modules.pop(name, None)  # An assignment may well have a `queue.py` or a `calendar.py`.
    seed_everything()


def _collect(session: pytest.Session, reporter: Reporter) -> list[tuple[str, pytest.Item]]:
    probe, config = reporter.probe, session.config
    job, manager = probe.job, config.pluginmanager
    manager._noconftest = False
    manager._using_pyargs = True  # This lets a conftest.py that is loaded so late still name plugins.
    try:
        if "conftest.py" in probe.shared.setup.suite:
            plugins = manager.get_plugins()
            manager._loadconftestmodules(
                config.rootpath, "prepend", config.rootpath, consider_namespace_packages=False
            )
            manager.subset_hook_caller("pytest_sessionstart", plugins)(session=session)
        if job.suites is None or job.suites:
            session.perform_collect(list(job.suites or ["."]))
    except BaseException as error:
        cause = error.__cause__ if type(error).__module__.startswith("_pytest") else None
        probe.stop(probe.failures.of(cause or error), None)
    found = [(clean(item.nodeid, 100_000), item) for item in session.items]
    cases = tuple(_case(*pair) for pair in found) if job.cases is None else ()
    items = found if job.cases is None else _matched(found, job.cases, job.skipped)
    if probe.shared.setup.settings.hidden_feedback == "label":
        # Code that remembers a hidden test's inputs could otherwise show them in a public test.
        items.sort(key=lambda pair: not is_public(pair[0].partition("::")[0]))
    probe.channel.add(messages.Collected(cases, reporter.uncollected | _undefined(probe, items)))
    return [(nodeid, item) for nodeid, item in items if nodeid not in job.done]


def _undefined(probe: Probe, items: list[tuple[str, pytest.Item]]) -> dict[str, Failure]:
    """Why tests are absent whose definitions needed what the student has not written."""
    lost = probe.failures.lost_to
    absent = set(probe.job.cases or ()) - {nodeid for nodeid, _ in items} if lost else ()
    functions = {function_of(nodeid) for nodeid in absent}
    return {id: lost[name] for id in functions for name in id.split("::")[1:] if name in lost}


def _matched(
    found: list[tuple[str, pytest.Item]], cases: tuple[str, ...], skipped: tuple[str, ...] | None
) -> list[tuple[str, pytest.Item]]:
    """Pick the wanted cases. Where ids are made from the student's own values, match them by position."""
    uncounted = set(skipped or ())
    found = [pair for pair in found if pair[0] not in uncounted]
    wanted, present = set(cases), {nodeid for nodeid, _ in found}
    renamed: dict[str, str] = {}
    for function in {function_of(nodeid) for nodeid in wanted - present}:
        ours = [nodeid for nodeid in cases if function_of(nodeid) == function]
        theirs = [nodeid for nodeid, _ in found if function_of(nodeid) == function]
        if len(ours) == len(theirs):
            renamed |= zip(theirs, ours, strict=True)
    if skipped is not None:
        last = {function_of(nodeid): nodeid for nodeid in cases}
        extra = present - wanted - renamed.keys()
        renamed |= {nodeid: last.get(function_of(nodeid), nodeid) for nodeid in extra}
    return [(name, item) for nodeid, item in found if (name := renamed.get(nodeid, nodeid)) in wanted]


def _case(nodeid: str, item: pytest.Item) -> Case:
    marks = list(item.iter_markers_with_node("step"))
    nearest = [mark for node, mark in marks if node is marks[0][0]]
    arguments = [dict(zip(("id", "weight"), mark.args, strict=False)) | dict(mark.kwargs) for mark in nearest]
    weight = arguments[0].get("weight", 1) if arguments else 1
    well_formed = type(weight) in (int, float) and all(
        given.keys() <= {"id", "weight"} for given in arguments
    )
    documented = inspect.cleandoc(getattr(getattr(item, "function", None), "__doc__", None) or "")
    name = function_of(nodeid).rpartition("::")[2].removeprefix("test").replace("_", " ").strip()
    label = " ".join(documented.partition("\n\n")[0].split()) or name[:1].upper() + name[1:] or "Test"
    steps = tuple(str(given.get("id", "")) for given in arguments)
    return Case(nodeid, clean(label), (item.location[1] or 0) + 1, steps, weight if well_formed else None)


def _run_test(
    nodeid: str, item: pytest.Item, following: pytest.Item | None, reporter: Reporter
) -> messages.Finished:
    probe = reporter.probe
    reporter.stages, reporter.failure, reporter.outcome = {}, None, "passed"
    try:
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
    except (
        BaseException
    ) as error:  # pytest lets KeyboardInterrupt and pytest.exit through, with fixtures left up.
        entry = verdict(nodeid, probe.with_context(probe.failures.of(error)))
        return messages.Finished(entry, last=True)
    failure, outcome = reporter.failure, reporter.outcome
    limits = probe.shared.setup.settings.limits
    if over_memory := _peak_memory() > limits.memory_mb * 2**20:
        failure = (
            failure if failure and failure.kind == "memory" else probe.with_context(out_of_memory(limits))
        )
    elif probe.reached:
        failure = probe.with_context(probe.reached)
    elif not failure and "call" not in reporter.stages:
        failure = Failure("not_run", "The test did not run.")
    if failure and (outcome == "passed" or (failure.kind == "skip" and not probe.job.reference)):
        outcome = "failed"
    stages = {
        when: make_teststage(report, None, None, None, True) for when, report in reporter.stages.items()
    }
    for stage in stages.values():
        stage.pop("longrepr", None)
    if failure:
        stage = next((one for one in stages.values() if one["outcome"] != "passed"), stages.get("call", {}))
        stage.update(outcome="skipped" if outcome in ("skipped", "xfailed") else "failed")
        stage.update(longrepr=": ".join(filter(None, [failure.exception or failure.kind, failure.message])))
    transcript = probe.screen.contents() if item.get_closest_marker("transcript") else ""
    evidence = Evidence(failure, transcript=transcript) if failure or transcript else None
    entry = TestEntry(nodeid, outcome, item.location[1], metadata=evidence, **stages)
    spent = over_memory or bool(
        failure and (failure.kind in ("memory", "limit") or probe.job.stop_at_failure)
    )
    return messages.Finished(entry, tuple(probe.ran), last=spent)


def _peak_memory() -> int:
    """The supervisor looks only now and then. This catches a brief peak too, so that every run agrees."""
    if sys.platform == "win32":
        return 0
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _check_framework(probe: Probe) -> None:
    if probe.job.reference:
        return
    owners: list[Any] = [pytest, outcomes, runner, python, testing, unittest.TestCase]
    owners += [pytest.Function, pytest.Item, pytest.TestReport, pytest.CallInfo, Reporter, Probe, probe]
    for code in tamper.replaced_parts(probe.student_files, owners):
        probe.suspect(
            "replaces a part of Python or of the test framework", code.co_filename, code.co_firstlineno
        )


def _libraries(probe: Probe, already_imported: set[str]) -> tuple[str, ...]:
    """The modules from outside the assignment that this job imported."""
    root = probe.shared.root
    return tuple(
        name
        for name, module in list(sys.modules.items())
        if name not in already_imported
        and (origin := getattr(getattr(module, "__spec__", None), "origin", None))
        and not origin.startswith(root)
        and not name.endswith("__main__")
    )
