"""Scripted input, with checked output."""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout, suppress
from typing import TypeVar

from grader.testing.host import RuleBroken, host

T = TypeVar("T")

MAX_SHOWN = 400


class _OutOfAnswers(BaseException):
    """Not an Exception, so that a loop which asks again after any error still ends."""


class _Typist(io.StringIO):
    def __init__(self, answers: list[str], screen: io.StringIO) -> None:
        super().__init__("".join(f"{answer}\n" for answer in answers))
        self._screen = screen

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        if not line and self._ended:
            raise _OutOfAnswers
        self._ended = not line
        self._screen.write("\n")  # the Enter key
        return line

    _ended = False


def converse(program: Callable[[], T], answers: Iterable[str] = (), expect: Iterable[str] = ()) -> T | None:
    """Call `program`, typing `answers` in turn. Fail unless it reads them all and prints `expect` in order.

    Other output may come in between. Return what `program` returns, or None if it calls sys.exit.
    """
    answers, screen, result = list(answers), io.StringIO(), None
    grader = host()
    keyboard, typist = sys.stdin, _Typist(answers, screen)
    typed = f"After the answers {answers}" if answers else "With no input"
    sys.stdin = typist
    try:
        with redirect_stdout(screen), suppress(SystemExit):
            result = (grader.call(program) if grader else program)()
    except (EOFError, _OutOfAnswers):
        raise RuleBroken(f"{typed}, your code asked for more input.") from None
    finally:
        sys.stdin = keyboard
        print(screen.getvalue(), end="")
    if unread := typist.read().splitlines():
        raise RuleBroken(f"Your code ended without reading the answers {unread}, out of {answers}.")
    rest = screen.getvalue()
    for text in expect:
        if text not in rest:
            shown = repr(rest[:MAX_SHOWN]) if rest.strip() else "nothing more"
            raise RuleBroken(f"{typed}, your code should print {text!r} next, but it printed {shown}.")
        rest = rest.partition(text)[2]
    return result
