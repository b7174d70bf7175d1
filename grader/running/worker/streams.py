"""The job's keyboard and screen: input never blocks, and output is capped as it is written."""

import io
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn


class InputRequested(OSError):
    """An OSError, as it is under plain pytest."""


class Keyboard(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, on_request: Callable[[], None]) -> None:
        self._on_request = on_request

    def read(self, size: int | None = -1) -> NoReturn:
        self._on_request()
        raise InputRequested("no one is at the keyboard while the checks run")

    def readline(self, size: int = -1) -> NoReturn:  # type: ignore[override]
        self.read()

    def close(self) -> None:
        pass

    @property
    def buffer(self) -> "Keyboard":
        return self


class Sink(io.RawIOBase):
    """Keeps the first and the last `keep` bytes."""

    name = "<stdout>"

    def __init__(self, keep: int) -> None:
        self.keep, self.total = keep, 0
        self.head = self.tail = b""

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        self.total += len(data)
        if len(self.head) < self.keep:
            self.head += data[: self.keep - len(self.head)]
        self.tail = (self.tail + data[-self.keep :])[-self.keep :]
        return len(data)


class Screen:
    """Stands in for both sys.stdout and sys.stderr, so that their order is kept."""

    def __init__(self, keyboard: Keyboard, limit: int) -> None:
        self.keyboard = keyboard
        self._sink = Sink(limit // 2)
        self._text = self._open()
        os.dup2(1, 2)  # The worker has pointed 1 at nothing.

    def _open(self) -> io.TextIOWrapper:
        self._sink = Sink(self._sink.keep)
        return io.TextIOWrapper(io.BufferedWriter(self._sink), "utf-8", "replace", newline="")

    def reset(self) -> None:
        """Begin afresh, whatever the last test did to the streams."""
        try:
            self._text.flush()
        except ValueError:  # closed or detached
            self._text = self._open()
        self._sink.total, self._sink.head, self._sink.tail = 0, b"", b""
        sys.stdin, sys.stdout, sys.stderr = self.keyboard, self._text, self._text

    def position(self) -> int:
        try:
            self._text.flush()
        except (ValueError, RuntimeError):  # closed, or interrupted in the middle of a write
            return self._sink.total
        return self._sink.total

    def since(self, position: int, limit: int) -> str:
        size = min(self.position() - position, limit)
        return self._sink.tail[-size:].decode(errors="replace") if size > 0 else ""

    def contents(self) -> str:
        sink = self._sink
        rest = self.position() - len(sink.head)
        gap = f"\n[... {rest - sink.keep:,} bytes left out ...]\n".encode() if rest > sink.keep else b""
        return (sink.head + gap + (sink.tail[-rest:] if rest else b"")).decode(errors="replace")
