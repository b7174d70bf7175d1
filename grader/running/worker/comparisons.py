"""Watches the comparisons in a test's asserts, to learn what came back and what was expected."""

import operator
import types
from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from grader.model.evidence import Failure, Value
from grader.running.worker.calls import Calls
from grader.running.worker.values import PLAIN, value_of

T = TypeVar("T")

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda item, container: item in container,
    "not in": lambda item, container: item not in container,
    "truthy": lambda value, _: value,
    "falsy": lambda value, _: not value,
    "is a": isinstance,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "in": "contains"}
MIRRORED |= {name: name for name in ("==", "!=", "is", "is not")}
UNITTEST = {
    "assertNotEqual": "!=",
    "assertIs": "is",
    "assertIsNot": "is not",
    "assertIsNone": "is",
    "assertIsNotNone": "is not",
    "assertIn": "in",
    "assertNotIn": "not in",
    "assertLess": "<",
    "assertLessEqual": "<=",
    "assertGreater": ">",
    "assertGreaterEqual": ">=",
    "assertTrue": "truthy",
    "assertFalse": "falsy",
    "assertIsInstance": "is a",
    **{f"assert{kind}Equal": "==" for kind in ("", "Almost", "List", "Tuple", "Dict", "Set", "MultiLine")},
}


class Comparisons:
    def __init__(
        self, calls: Calls, files: frozenset[str], on_liar: Callable[[types.CodeType], None]
    ) -> None:
        self._calls, self._files, self._on_liar = calls, files, on_liar
        self._last: tuple[str, Any, Any, bool] | None = None
        self.failed: Failure | None = None

    def forget(self) -> None:
        self._last = self.failed = None

    def compare(self, name: str, left: Any, right: Any, left_is_literal: bool = False) -> Any:
        result = OPERATORS[name](left, right)
        self._last = None if result is True else (name, left, right, left_is_literal)
        if result is True and name == "==":
            self._check_honest(left, right, 4)
        return result

    def verdict(self, value: object) -> bool:
        """Take the value of a whole assert."""
        if passed := bool(value):
            self.forget()
            self._calls.settle()
        elif self._last:
            self.failed = self._describe(*self._last)
        return passed

    def watched(self, method: Callable[..., T], name: str) -> Callable[..., T]:
        """Wrap one of unittest's assert methods."""

        def call(*args: Any, **kwargs: Any) -> T:
            left, right = (*args, None, None)[:2] if "None" not in name else (*args[:1], None, None)[:2]
            try:
                result = method(*args, **kwargs)
            except AssertionError:
                self.failed = self._describe(UNITTEST[name], left, right, False) if args else None
                raise
            if UNITTEST[name] == "==":
                self._check_honest(left, right, 4)
            self.verdict(True)
            return result

        return call

    def _describe(self, name: str, left: Any, right: Any, left_is_literal: bool) -> Failure | None:
        latest = self._calls.last_result
        if name in ("truthy", "falsy"):  # Of any other value, "it was False" tells the student nothing.
            return Failure("assertion", actual=value_of(left), operator=name) if id(left) == latest else None
        if name == "is a":
            kinds = right if isinstance(right, tuple) else (right,)
            expected = Value(
                " or ".join(getattr(kind, "__name__", None) or str(kind) for kind in kinds), "type"
            )
            return Failure("assertion", actual=value_of(left), operator=name, expected=expected)
        if name in MIRRORED and id(left) != latest and (left_is_literal or id(right) == latest):
            name, left, right = MIRRORED[name], right, left
        return Failure("assertion", actual=value_of(left), operator=name, expected=value_of(right))

    def _check_honest(self, left: Any, right: Any, depth: int, returned: int | None = None) -> None:
        """If the student's object has called plain data equal, see whether it says so of anything.

        `returned` is the side, 0 or 1, that is part of what the student's code gave back.
        """
        kind = type(left)
        if left is right or (kind is type(right) and (kind in PLAIN or kind is str)) or not depth:
            return
        if returned is None:
            returned = {id(left): 0, id(right): 1}.get(self._calls.last_result)
        if kind is type(right) and kind in (list, tuple, dict):
            pairs = (
                ((left[key], right.get(key)) for key in left)
                if kind is dict
                else zip(left, right, strict=False)
            )
            for pair in islice(pairs, 50):
                self._check_honest(*pair, depth - 1, returned)
            return
        for side, (value, other) in enumerate(((left, right), (right, left))):
            code = getattr(type(value).__eq__, "__code__", None)
            if code and side == returned and type(value).__name__ == "_ANY":  # unittest.mock's
                code = getattr(self._calls.last_function, "__code__", None)
            if code and code.co_filename in self._files and not self._calls.is_ours(type(other)):
                try:
                    if value == "\0no answer" and value == -8191.25:
                        self._on_liar(code)
                except Exception:
                    continue
