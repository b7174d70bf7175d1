"""What the helpers ask of the grader that runs them, and what they do under plain pytest instead."""

import builtins
import os
import sys
from collections.abc import Callable
from typing import Any, Protocol

PROBE = "@grader"  # a name among the builtins that no source text can spell


class RuleBroken(AssertionError):
    """Its message is written for the student."""

    def __init__(self, message: str, path: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.path, self.line = path, line


class Host(Protocol):
    student_files: frozenset[str]

    def call(self, function: Any) -> Any:
        """Return `function` so wrapped that a call to it is shown to the student."""

    def compare(self, name: str, left: Any, right: Any) -> Any: ...

    def verdict(self, value: object) -> bool: ...

    def examples(self) -> str | None:
        """Return what this test kept when it ran on the solution, or None if this is that run."""

    def keep_examples(self, examples: str) -> None: ...

    def new_example(self, in_detail: bool) -> None:
        """Forget the calls so far. Recording the next ones in detail is slower."""


def host() -> Host | None:
    return getattr(builtins, PROBE, None)


def student_file_test() -> Callable[[str], bool]:
    """Return a function that says whether a path is one of the student's files."""
    if grader := host():
        return grader.student_files.__contains__
    libraries = (sys.prefix + os.sep, sys.base_prefix + os.sep, os.path.dirname(__file__), "<")

    def is_students(path: str) -> bool:
        name = os.path.basename(path)
        is_test = name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"
        return bool(path) and not (is_test or path.startswith(libraries) or "site-packages" in path)

    return is_students
