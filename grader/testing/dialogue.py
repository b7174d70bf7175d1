"""Scripted input, with checked output."""

import io
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout, suppress
from typing import TypeVar

from grader.testing.host import RuleBroken, host

T = TypeVar("T")

MAX_SHOWN = 400


class _OutOfAnswers(BaseException):
    """Not an Exception, so that a loop which asks again after any error still ends."""


class _Screen(io.StringIO):
    """Keeps what is printed, and passes it on at once, so that a program which hangs has still shown it."""

    def __init__(self) -> None:
        super().__init__()
        self.behind = sys.stdout

    def write(self, text: str, /) -> int:
        self.behind.write(text)
        return super().write(text)


class _Typist(io.StringIO):
    def __init__(self, answers: list[str], screen: _Screen) -> None:
        super().__init__("".join(f"{answer}\n" for answer in answers))
        self._screen, self._ended = screen, False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        if not line and self._ended:
            raise _OutOfAnswers
        self._ended = not line
        self._screen.behind.write(line.removesuffix("\n"))  # shown, but never taken for the program's words
        self._screen.write("\n")
        return line

    def close(self) -> None:
        """The built-in `exit` closes the keyboard."""


def converse(program: Callable[[], T], answers: Iterable[str] = (), expect: Iterable[str] = ()) -> T | None:
    """Call `program`, typing `answers` in turn. Fail unless it reads them all and prints `expect` in order.

    Other output may come in between. Return what `program` returns, or None if it calls sys.exit.
    """
    if isinstance(answers, str) or isinstance(expect, str):
        raise TypeError('give converse lists of texts, as in answers=["3"], expect=["9"]')
    answers, screen, result = list(answers), _Screen(), None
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
    if unread := typist.read().splitlines():
        raise RuleBroken(f"Your code ended without reading the answers {unread}, out of {answers}.")
    printed, position = screen.getvalue(), 0
    for text in expect:
        if not (found := _whole(text).search(printed, position)):
            rest = printed[position:].strip("\n")
            shown = repr(rest[:MAX_SHOWN]) if rest.strip() else "nothing more"
            raise RuleBroken(f"{typed}, your code should print {text!r} next, but it printed {shown}.")
        position = found.end()
    return result


def _whole(text: str) -> re.Pattern[str]:
    """Do not find "valid" in "invalid", nor "5" in "15", "-5" or "5.5"."""

    def guard(edge: str, for_digit: str) -> str:
        return (r"\b" if edge.isascii() and edge.isalnum() else "") + (for_digit if edge.isdigit() else "")

    before, after = guard(text[:1], r"(?<!\d\.)(?<!(?<![\w-])-)"), guard(text[-1:], r"(?!\.\d)")
    return re.compile(before + re.escape(text) + after, re.ASCII)
