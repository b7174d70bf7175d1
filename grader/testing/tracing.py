"""Rules about what the student's own code calls, judged as it runs."""

import functools
import sys
import types
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from grader.testing.host import RuleBroken, student_file_test

Site = tuple[str, str, int]  # what was called, and the caller's file and line


@contextmanager
def forbid(*functions: Callable[..., Any]) -> Iterator[None]:
    """Fail if the student's code itself calls any of `functions` in this block, under any name."""
    with _calls_to(functions) as sites:
        yield
    if sites:
        name, path, line = sites[0]
        raise RuleBroken(
            f"Line {line} calls {name}, which is not allowed here. Write that part yourself.", path, line
        )


@contextmanager
def must_call(*functions: Callable[..., Any]) -> Iterator[None]:
    """Fail unless the student's code calls at least one of `functions` in this block."""
    with _calls_to(functions) as sites:
        yield
    if not sites:
        raise RuleBroken(f"Your code should call {' or '.join(map(_name, functions))} here, and it does not.")


@contextmanager
def must_recurse(ignoring: Iterable[Callable[..., Any]] = ()) -> Iterator[None]:
    """Fail unless a function of the student's calls itself in this block, directly or through others."""
    with _recursions(ignoring) as sites:
        yield
    if not sites:
        raise RuleBroken("This should be recursive, but no function of yours called itself.")


@contextmanager
def must_iterate(ignoring: Iterable[Callable[..., Any]] = ()) -> Iterator[None]:
    """Fail if a function of the student's calls itself in this block."""
    with _recursions(ignoring) as sites:
        yield
    if sites:
        name, path, line = sites[0]
        raise RuleBroken(f"This should use a loop, but line {line} calls {name} recursively.", path, line)


def _name(function: Any) -> str:
    name: str = getattr(function, "__qualname__", repr(function))
    return name.replace("Random.", "random.")


def _code(function: Any) -> types.CodeType | None:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return getattr(function, "__code__", None)


@contextmanager
def _profiling(profile: Callable[[types.FrameType, str, Any], None]) -> Iterator[None]:
    outer = sys.getprofile()

    def both(frame: types.FrameType, event: Any, argument: Any) -> None:
        profile(frame, event, argument)
        if callable(outer):
            outer(frame, event, argument)

    mine = both if outer else profile
    sys.setprofile(mine)
    try:
        yield
    finally:
        intact = sys.getprofile() is mine
        sys.setprofile(outer)
    if not intact:  # Python also drops a profiler in which the recursion limit is reached.
        raise RuleBroken("The calls that your code makes could not be followed to the end.")


@contextmanager
def _recursions(ignoring: Iterable[Callable[..., Any]]) -> Iterator[list[Site]]:
    is_students, ignored = student_file_test(), {_code(function) for function in ignoring}
    active: Counter[types.CodeType] = Counter()
    sites: list[Site] = []
    inside_ignored = 0

    def profile(frame: types.FrameType, event: str, _: Any) -> None:
        nonlocal inside_ignored
        if event in ("call", "return") and is_students(frame.f_globals.get("__file__", "")):
            code, step = frame.f_code, 1 if event == "call" else -1
            active[code] += step
            inside_ignored += step * (code in ignored)
            if step > 0 and active[code] > 1 and not (inside_ignored or sites) and (caller := frame.f_back):
                sites.append((code.co_name, caller.f_code.co_filename, caller.f_lineno))

    with _profiling(profile):
        yield sites


@contextmanager
def _calls_to(functions: tuple[Any, ...]) -> Iterator[list[Site]]:
    is_students = student_file_test()
    by_code = {code: function for function in functions if (code := _code(function))}
    native = [function for function in functions if not _code(function)]
    names = {getattr(function, "__name__", "") for function in native}
    sites: list[Site] = []

    def note(function: Any, caller: types.FrameType | None) -> None:
        if caller and not sites and is_students(path := caller.f_globals.get("__file__", "")):
            sites.append((_name(function), path, caller.f_lineno))

    def profile(frame: types.FrameType, event: str, called: Any) -> None:
        if event == "c_call" and called.__name__ in names:
            for function in native:
                if _is_same(called, function):
                    note(function, frame)
        elif event == "call" and by_code and frame.f_code in by_code:
            note(by_code[frame.f_code], frame.f_back)

    modules = [vars(module) for module in list(sys.modules.values()) if is_students(_file(module))]
    with _shadowed(native, modules, note), _profiling(profile):
        yield sites


def _file(module: object) -> str:
    return (vars(module).get("__file__") or "") if type(module) is types.ModuleType else ""


def _is_same(called: Any, function: Any) -> bool:
    """`[].sort` is `list.sort`, and one generator's `random` is another's."""
    if called.__name__ != getattr(function, "__name__", ""):
        return False
    owner = getattr(function, "__objclass__", None)
    if owner is None and not isinstance(
        bound := getattr(function, "__self__", None), types.ModuleType | None
    ):
        owner = type(bound)
    return called is function or (owner is not None and isinstance(called.__self__, owner))


@contextmanager
def _shadowed(
    functions: list[Any], scopes: list[dict[str, Any]], note: Callable[[Any, types.FrameType], None]
) -> Iterator[None]:
    """A profiler sees neither a call to a type, nor one that C makes, as in `map(sorted, rows)`.

    So in the student's modules, each name for one of `functions` is given a stand-in for the time.
    """
    undo: list[tuple[dict[str, Any], str, Any, Any]] = []
    builtins = vars(sys.modules["builtins"])
    for function in functions:
        stand_in = _stand_in(function, note)
        own_name = getattr(function, "__name__", "")
        for scope in scopes:
            visible = ({own_name: function} if builtins.get(own_name) is function else {}) | scope
            for name, value in visible.items():
                if type(value) is functools.partial and value.func is function:
                    new: Any = functools.partial(stand_in, *value.args, **value.keywords)
                elif value is function:
                    new = stand_in
                else:
                    continue
                undo.append((scope, name, scope.get(name), new))
                scope[name] = new
    try:
        yield
    finally:
        for scope, name, old, new in reversed(undo):
            if scope.get(name) is new:
                scope[name] = old
                if old is None:
                    del scope[name]


def _stand_in(function: Any, note: Callable[[Any, types.FrameType], None]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        note(function, sys._getframe(1))
        return function(*args, **kwargs)

    if not isinstance(function, type):
        return call
    behaviour = {
        "__call__": staticmethod(call),
        "__instancecheck__": lambda _, value: isinstance(value, function),
        "__getattr__": lambda _, name: getattr(function, name),
        "__getitem__": lambda _, item: function[item],  # type: ignore[index]
        "__eq__": lambda self, other: other is self or other is function,
        "__hash__": lambda _: hash(function),
    }
    return type("StandIn", (type,), behaviour)(function.__name__, (), {})
