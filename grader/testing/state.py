"""Rules about what objects hold and what functions are made of."""

import dis
import enum
import inspect
import types
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from grader.testing.host import RuleBroken

OPAQUE = (type, enum.Enum, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType)
ATOMS = (int, float, complex, str, bytes, type(None))


def fields_of(value: object) -> dict[str, object]:
    """An object's own attributes, in its slots or its `__dict__`, read without running any of its code."""
    fields: dict[str, object] = {}
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items():
            with suppress(AttributeError):
                if type(slot) is types.MemberDescriptorType:
                    fields[name] = slot.__get__(value)
                elif name == "__dict__" and type(slot) is types.GetSetDescriptorType:
                    fields |= slot.__get__(value)
    return fields


@contextmanager
def unchanged(*values: object) -> Iterator[None]:
    """Fail if this block changes any of `values`, or anything that they hold."""
    before = [_state(value) for value in values]
    yield
    for value, state in zip(values, before, strict=True):
        if _state(value) != state:
            raise RuleBroken(f"Your code changed the {type(value).__name__}, which should stay as it was.")


def _state(root: object) -> list[object]:
    """Flatten all that `root` holds. It may be a long chain, or a cycle."""
    state: list[object] = []
    seen: dict[int, tuple[int, object]] = {}
    waiting: list[Any] = [root]
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if issubclass(kind, OPAQUE):
            state.append(id(value))
        elif kind in (bool, *ATOMS) or kind is bytearray:
            state.append(
                (kind, repr(value) if kind is float else bytes(value) if kind is bytearray else value)
            )
        elif id(value) in seen:
            state.append(("again", seen[id(value)][0]))
        else:
            seen[id(value)] = (len(seen), value)
            parts: list[object] = [part for field in fields_of(value).items() for part in field]
            if isinstance(value, dict):
                parts += [part for pair in value.items() for part in pair]
            elif isinstance(value, list | tuple | deque):
                parts += value
            elif isinstance(value, set | frozenset):
                parts += sorted(value, key=hash)
            elif kind.__module__ == "numpy":
                parts.append(value.tolist())
            state.append((kind, len(parts)))
            waiting += parts
    return state


def only_attributes(value: object, *names: str) -> None:
    """Fail if `value` has an attribute of its own beyond `names`."""
    if extra := sorted(fields_of(value).keys() - set(names)):
        allowed = " and ".join(names) or "nothing"
        raise RuleBroken(
            f"A {type(value).__name__} should keep only {allowed}, but it also has {', '.join(extra)}."
        )


def no_magic_numbers(*functions: Callable[..., Any], allow: Collection[float] = ()) -> None:
    """Fail if the code of any of `functions` spells out a number that is not in `allow`."""
    for function in functions:
        code = inspect.unwrap(getattr(function, "fget", function)).__code__
        if "NotImplementedError" in code.co_names:
            raise RuleBroken(f"{code.co_name} is not written yet.", code.co_filename, code.co_firstlineno)
        for number, line in _numbers(code):
            if number not in allow:
                message = f"Line {line} has the number {number} in it. Use a named constant in its place."
                raise RuleBroken(message, code.co_filename, line)


def _numbers(code: types.CodeType) -> Iterator[tuple[float, int]]:
    """Read the compiled code, because the file may not parse as a whole."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_CONST", "RETURN_CONST", "LOAD_SMALL_INT"):
            line = (instruction.positions and instruction.positions.lineno) or code.co_firstlineno
            waiting = [instruction.argval]
            while waiting:
                value = waiting.pop()
                if isinstance(value, types.CodeType):
                    yield from _numbers(value)
                elif isinstance(value, tuple | frozenset):
                    waiting += value
                elif type(value) in (int, float):
                    yield value, line
