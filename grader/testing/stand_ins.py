"""Sees the calls that a profiler does not: to a built-in type, or made by C, as in `map(sorted, rows)`.

For the time of a block, the names by which the student reaches such a function are given to a stand-in.
"""

import builtins
import functools
import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import FrameType, FunctionType, ModuleType
from typing import Any

from grader.testing.host import student_scopes

Note = Callable[[Any, FrameType], None]  # is told what was called, and by whom
Scope = dict[str, Any]

ABSENT = object()
REAL = "@real"  # a stand-in's attribute
# Rules nest, and a name holds one stand-in, so an inner rule's stand-ins also report to the outer rules.
WATCHED: ContextVar[tuple[tuple[Any, Note], ...]] = ContextVar("watched", default=())


def real(value: Any) -> Any:
    """Return what `value` stands in for, or else `value`, without running any of the student's code."""
    kind = type(value)
    return getattr(value, REAL, value) if kind is FunctionType or kind.__module__ == __name__ else value


@contextmanager
def standing_in(functions: list[Any], note: Note) -> Iterator[None]:
    scopes, watched = student_scopes(), (*WATCHED.get(), *((function, note) for function in functions))

    def note_all(called: Any, caller: FrameType) -> None:
        for function, listener in watched:
            if function is called:
                listener(called, caller)

    stand_ins = _stand_ins([function for function, _ in watched], scopes, note_all)
    imported = [value for scope in scopes for value in scope.values() if type(value) is ModuleType]
    homes = [sys.modules.get((getattr(one, "__module__", "") or "").lstrip("_")) for one in functions]
    libraries = [vars(module) for module in {*imported, *homes} if module and module is not builtins]
    changes = [
        (scope, name, scope.get(name, ABSENT), new)
        for group, unnamed in ((scopes, vars(builtins)), (libraries, {}))
        for scope in group
        for name, value in (unnamed | scope).items()
        if (new := _replacement(value, stand_ins))
    ]
    for scope, name, _, new in changes:
        scope[name] = new
    token = WATCHED.set(watched)
    try:
        yield
    finally:
        WATCHED.reset(token)
        for scope, name, old, new in reversed(changes):
            if scope.get(name) is new:
                scope[name] = old
                if old is ABSENT:
                    del scope[name]


def _replacement(value: Any, stand_ins: dict[int, Any]) -> Any:
    if type(value) is functools.partial and (new := stand_ins.get(id(real(value.func)))):
        return functools.partial(new, *value.args, **value.keywords)
    return stand_ins.get(id(real(value)))


def _stand_ins(functions: list[Any], scopes: list[Scope], note: Note) -> dict[int, Any]:
    """By the id of what each replaces."""
    calls = {id(function): _noting(function, note) for function in functions}
    kinds = {function for function in functions if isinstance(function, type)}
    # A type's stand-in is not perfect, so `list` gets one for `list.sort` only where that is spelt.
    if methods := [function for function in functions if hasattr(function, "__objclass__")]:
        source = "".join(line for scope in scopes for line in linecache.getlines(scope["__file__"]))
        kinds |= {method.__objclass__ for method in methods if method.__qualname__ in source}
    stand_ins = calls | {id(kind): _like(kind, calls.get(id(kind), kind), calls) for kind in kinds}
    if kinds:  # `type(x) is int` must stay true.
        of = calls.get(id(type), type)
        stand_ins[id(type)] = _like(type, lambda *args: stand_ins.get(id(kind := of(*args)), kind), {})
    return stand_ins


def _noting(function: Any, note: Note) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        while caller.f_globals is globals() and caller.f_back:
            caller = caller.f_back
        note(function, caller)
        return function(*args, **kwargs)

    functools.update_wrapper(call, function, updated=())
    setattr(call, REAL, function)
    return call


def _like(kind: Any, call: Callable[..., Any], methods: dict[int, Any]) -> type:
    """Make a class that passes for `kind`."""

    def attribute(_: type, name: str) -> Any:
        return kind if name == REAL else methods.get(id(value := getattr(kind, name)), value)

    behaviour = {
        "__module__": __name__,
        "__call__": staticmethod(call),
        "__getattribute__": attribute,
        "__instancecheck__": lambda _, value: isinstance(value, kind),
        "__subclasscheck__": lambda _, other: issubclass(real(other), kind),
        "__getitem__": lambda _, item: kind[item],
        "__eq__": lambda _, other: real(other) is kind,
        "__ne__": lambda _, other: real(other) is not kind,
        "__hash__": lambda _: hash(kind),
        "__repr__": lambda _: repr(kind),
    }
    maker: Any = type("StandIn", (type,), behaviour)
    with suppress(TypeError):  # `case int(n)` needs a subclass, which `range` and `bool` do not allow.
        return maker(kind.__name__, (kind,), {})  # type: ignore[no-any-return]
    return maker(kind.__name__, (), {})  # type: ignore[no-any-return]
