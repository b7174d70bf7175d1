"""Records the calls that a test makes into the student's code, as lines for a Python prompt."""

import re
import types
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from grader.model.evidence import Call, Value
from grader.running.worker.streams import Screen
from grader.running.worker.values import Names, Writer, clean, message_of, value_of

MAX_WRITTEN = 300  # after this many calls in one test, only the latest is kept, and written when asked for
MAX_SHOWN = 12
MAX_PRINTED = 500


@dataclass
class Record:
    function: str
    text: str
    variables: set[str]
    returned: Value | None = None
    raised: str = ""
    printed: str = ""
    changed: list[tuple[str, str]] = field(default_factory=list)


class Calls:
    """Holds no reference to what it records, because a test may be watching an object's life."""

    def __init__(self, screen: Screen, files: frozenset[str], modules: frozenset[str]) -> None:
        self._screen, self._files, self._modules = screen, files, modules
        self.forget()

    def forget(self, write: bool = True) -> None:
        self._records: list[Record] = []
        self._settled = 0  # the records up to here were followed by an assert that passed
        self._names: Names = {}
        self._counts: Counter[str] = Counter()
        self._latest: list[Any] = []
        self._write = write
        self._depth = 0
        self.last_result = 0  # its id
        self.last_function: Any = None  # without its `self`

    def settle(self) -> None:
        self._settled = len(self._records)
        self._latest = []

    def is_ours(self, function: Any) -> bool:
        """Say whether calling this enters the student's code or the provided code."""
        kind = type(function)
        if kind is types.MethodType:
            function, kind = function.__func__, type(function.__func__)
        if kind is types.FunctionType:
            return function.__globals__.get("__file__") in self._files or (
                "__wrapped__" in function.__dict__ and function.__module__ in self._modules
            )
        if issubclass(kind, type):
            return function.__module__ in self._modules
        return kind.__name__ == "_lru_cache_wrapper" and function.__module__ in self._modules

    def recorded(self, function: Any) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            if self._depth:  # a callback of the test's, which the student's code is calling
                return function(*args, **kwargs)
            self.last_function = function.__func__ if type(function) is types.MethodType else function
            if self._write and len(self._records) < MAX_WRITTEN:
                return self._call(function, args, kwargs)
            latest = self._latest = [function, args, kwargs]
            result = function(*args, **kwargs)
            latest.append(result)
            self.last_result = id(result)
            return result

        return call

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        record = self._begin(function, args, kwargs)
        self._records.append(record)
        mutable = [item for item in (*args, *kwargs.values()) if type(item) in (list, dict, set)]
        before = [value_of(item).text for item in mutable]
        position = self._screen.position()
        self._depth += 1
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            record.raised = f"{type(error).__name__}: {message_of(error)}".removesuffix(": ")
            raise
        finally:
            self._depth -= 1
            record.printed = self._screen.since(position, MAX_PRINTED)
        after = (value_of(item).text for item in mutable)
        record.changed = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
        record.returned, self.last_result = value_of(result), id(result)
        if all(result is not given for given in (*args, getattr(function, "__self__", None))):
            self._name(result, record)
        return result

    def _begin(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Record:
        writer = Writer(self._names)
        name = qualified = clean(function.__qualname__, 200)
        if type(function) is types.MethodType:
            name = f"{writer.text(function.__self__)}.{qualified.rpartition('.')[2]}"
        arguments = [writer.text(item) for item in args[:60]]
        arguments += [f"{clean(key, 80)}={writer.text(item)}" for key, item in islice(kwargs.items(), 60)]
        return Record(qualified, clean(f"{name}({', '.join(arguments)})", 4000), writer.used)

    def _name(self, result: Any, record: Record) -> None:
        """Give a variable to a result that later calls can only refer to."""
        items = list(result[:60]) if type(result) in (list, tuple) else []
        if self._is_object(result):
            stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower()
            stem = f"my_{stem}" if stem in self._modules or stem == type(result).__name__ else stem
        elif items and (self._is_object(items[0]) or self._holds_objects(items[0])):
            stem = "result"
        else:
            return
        self._counts[stem] += 1
        variable = stem + (str(self._counts[stem]) if self._counts[stem] > 1 else "")
        record.text = f"{variable} = {record.text}"
        record.variables.add(variable)
        self._names[id(result)] = (type(result), variable)
        for index, item in enumerate(items):
            if self._is_object(item) or self._holds_objects(item):
                self._names[id(item)] = (type(item), f"{variable}[{index}]")

    def _is_object(self, value: object) -> bool:
        kind = type(value)
        return kind.__module__ in self._modules and not hasattr(kind, "__members__")

    def _holds_objects(self, value: Any) -> bool:
        return type(value) in (list, tuple) and len(value) > 0 and self._is_object(value[0])

    def shown(self) -> tuple[Call, ...]:
        """The calls since the last assert that passed, after those that made or used the same objects."""
        if self._latest:
            last = self._begin(*self._latest[:3])
            last.returned = value_of(self._latest[3]) if len(self._latest) > 3 else None
            earlier, recent = self._records, [last]
        else:
            start = min(self._settled, len(self._records) - 1)
            earlier, recent = self._records[:start], self._records[start:]
        variables = {name for record in recent for name in record.variables}
        related = []
        for record in reversed(earlier):
            if record.variables & variables:
                variables |= record.variables
                related.append(record)
        records = [*reversed(related), *recent]
        if len(records) > MAX_SHOWN:  # The lines that make objects are the ones that the rest need.
            makers = [record for record in records[:-4] if re.match(r"\w+ = ", record.text)]
            records = makers[-5 * MAX_SHOWN :] + records[-4:]
        return tuple(
            Call(item.text, item.function, item.returned, item.raised, item.printed, tuple(item.changed))
            for item in records
        )
