"""Turns an exception, or a stuck stack, into a Failure."""

import errno
import re
import sys
import types
import unittest
from collections.abc import Iterable
from itertools import islice

import pytest
from msgspec.structs import replace

from grader.model.errors import closest
from grader.model.evidence import Failure, Place, Value
from grader.running.meter import NO_SHARED_MEMORY, out_of_memory
from grader.running.worker.modules import Modules, Shared, module_name
from grader.running.worker.streams import InputRequested
from grader.running.worker.values import clean, message_of, value_of
from grader.testing.host import RuleBroken

Frames = list[tuple[types.FrameType, int]]  # outermost first, each with its line

NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?(?:[\w.]+\.)?([^'\n]+)|(\w+) not raised")
SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
SHARES_MEMORY = ("multiprocessing.synchronize", "multiprocessing.heap", "multiprocessing.shared_memory")
EXITS = (SystemExit, KeyboardInterrupt, pytest.exit.Exception)


def frames_of(error: BaseException) -> Frames:
    frames, link = [], error.__traceback__
    while link:
        frames.append((link.tb_frame, link.tb_lineno or _line_before(link.tb_frame, link.tb_lasti)))
        link = link.tb_next
    return frames


def stack_of(frame: types.FrameType | None) -> Frames:
    frames = []
    while frame:
        frames.append((frame, frame.f_lineno or _line_before(frame, frame.f_lasti)))
        frame = frame.f_back
    return frames[::-1]


def _line_before(frame: types.FrameType, offset: int) -> int:
    """The jump that ends a loop can have no line of its own, and that is just where a signal lands."""
    lines = [line for start, _, line in frame.f_code.co_lines() if line and start <= offset]
    return lines[-1] if lines else frame.f_code.co_firstlineno


class Failures:
    def __init__(self, shared: Shared, modules: Modules) -> None:
        self._shared, self._files = shared, modules.files
        # Names that the student wrote but that could not be defined.
        self.lost = {problem.place.function for problem in modules.problems}
        self.lost_to: dict[str, Failure] = {}  # names in the tests that went with one of the student's

    def own(self, frames: Frames) -> Frames:
        # Deep recursion has many frames, and looking at each one's code is slow under an audit hook.
        ends = frames if len(frames) < 120 else frames[:80] + frames[-40:]
        return [(frame, line) for frame, line in ends if frame.f_globals.get("__file__") in self._files]

    def located(self, failure: Failure, frames: Frames) -> Failure:
        if not (own := self.own(frames)):
            return failure
        places = [
            Place(self._files[frame.f_globals["__file__"]], line, clean(frame.f_code.co_qualname, 200))
            for frame, line in own
        ]
        trace = tuple(reversed(dict.fromkeys(reversed(places))))[-12:]
        frame = own[-1][0]
        names = {} if frame.f_locals is frame.f_globals else frame.f_locals
        variables = {clean(str(name), 80): value_of(value) for name, value in islice(names.items(), 15)}
        return replace(failure, trace=trace, variables=variables)

    def of(self, error: BaseException, compared: Failure | None = None) -> Failure:
        frames = frames_of(error)
        failure = self.unwritten(error, frames) or self._classified(error, frames, compared)
        return self.located(failure, frames)

    def _classified(self, error: BaseException, frames: Frames, compared: Failure | None) -> Failure:
        limits = self._shared.setup.settings.limits
        failure = Failure("exception", message_of(error), clean(type(error).__name__, 80))
        if isinstance(error, RuleBroken):
            trace = (Place(self._files[error.path], error.line),) if error.path in self._files else ()
            return Failure("rule", failure.message, trace=trace)
        if isinstance(error, MemoryError):
            return out_of_memory(limits)
        if isinstance(error, OSError) and error.errno == errno.EFBIG:
            return Failure("limit", f"The code wrote a file over the size limit of {limits.file_mb} MB.")
        if isinstance(error, PermissionError) and frames[-1][0].f_globals.get("__name__") in SHARES_MEMORY:
            return NO_SHARED_MEMORY
        for kinds, kind in ((InputRequested, "input"), (SKIPS, "skip"), (EXITS, "exit")):
            if isinstance(error, kinds):
                return replace(failure, kind=kind)
        if isinstance(error, NameError | AttributeError) and type(error.name) is str:
            known = (
                _known(error, frames) if isinstance(error, AttributeError) or self.own(frames[-1:]) else []
            )
            return replace(failure, name=clean(error.name), similar=_similar(error.name, known))
        if isinstance(error, AssertionError | pytest.fail.Exception) and not self.own(frames):
            if raises := NOT_RAISED.match(failure.message):
                return Failure("assertion", operator="raises", expected=Value(raises[1] or raises[2], "type"))
            message = failure.message
            if compared and frames[-1][0].f_globals.get("__unittest"):  # It spells out the comparison again.
                message = message.rpartition(" : ")[2] if " : " in message else ""
            return replace(compared or Failure("assertion"), message=message)
        return failure

    def unwritten(self, error: BaseException, frames: Frames) -> Failure | None:
        """If `error` comes of a name that the student has not written, or that does not parse, say which."""
        if isinstance(error, SyntaxError) and error.filename in self._files.values():
            return Failure("unparsed", message_of(error), type(error).__name__, name=error.filename or "")
        in_own_code = bool(frames) and bool(self.own(frames[-1:]))
        name, known = "", _known(error, frames)
        if isinstance(error, ModuleNotFoundError) and error.name in self._shared.listed:
            file = next(file for file in self._shared.setup.settings.files if module_name(file) == error.name)
            return Failure("missing", f"{file} was not handed in.", name=file)
        if isinstance(error, ImportError) and error.name in self._shared.listed:
            wanted = re.match(r"cannot import name '(\w+)' from '", str(error))
            if wanted and error.name in sys.modules:
                return self._absent(wanted[1], error, vars(sys.modules[error.name]))
        elif type(error) is NameError and error.name:
            if error.name in self.lost_to and not in_own_code:
                return self.lost_to[error.name]
            name = error.name
            if not in_own_code:  # The test's own names are no help, and may be secret.
                known = [key for file in self._shared.listed for key in dir(sys.modules.get(file))]
        elif isinstance(error, AttributeError) and error.name and error.name not in known:
            name = self._qualified(error.obj, error.name)
        required = self._shared.required.get(name)
        # A variable of the student's may share its name with one of the solution's by chance.
        if required and not (in_own_code and (required.kind == "variable" or self._defined(name))):
            return self._absent(name, error, known)
        return None

    def _defined(self, name: str) -> bool:
        module = sys.modules.get(module_name(self._shared.required[name].file))
        return module is not None and name in vars(module)

    def _qualified(self, owner: object, name: str) -> str:
        if type(owner) is types.ModuleType:
            return name if owner.__name__ in self._shared.listed else ""
        kinds = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
        names = (f"{kind.__qualname__}.{name}" for kind in kinds if kind.__module__ in self._shared.listed)
        return next((name for name in names if name in self._shared.required), "")

    def _absent(self, name: str, error: BaseException, known: Iterable[str]) -> Failure:
        if name in self.lost:
            return Failure("unparsed", f"{name} could not be defined.", name=name)
        expected = {required.rpartition(".")[2] for required in self._shared.required}
        similar = _similar(name.rpartition(".")[2], set(known) - expected)
        return Failure("missing", f"{name} is not defined.", type(error).__name__, name=name, similar=similar)


def _known(error: BaseException, frames: Frames) -> list[str]:
    """The names that exist where one was not found."""
    if isinstance(error, AttributeError):
        owner = error.obj
        return list(type.__dir__(owner) if isinstance(owner, type) else object.__dir__(owner))
    if isinstance(error, NameError) and frames:
        frame = frames[-1][0]
        return [*frame.f_locals, *frame.f_globals, *frame.f_builtins]
    return []


def _similar(name: str, known: Iterable[str]) -> str:
    choices = [other for other in islice(known, 2000) if type(other) is str and other != name]
    return clean(closest(name, choices), 80)
