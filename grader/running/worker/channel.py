"""The job's side of the line to the supervisor."""

import os
import threading
from typing import NoReturn

import msgspec

from grader.running.messages import Event


class Channel:
    """It keeps its own references to the system's functions, which tests and students may replace."""

    def __init__(self, fd: int, token: str) -> None:
        self.fd = fd
        self._token = token.encode()
        self._write, self._exit, self._getpid = os.write, os._exit, os.getpid
        self._encode = msgspec.json.encode
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._waiting: list[bytes] = []

    @property
    def in_job(self) -> bool:
        """False in a process that student code has forked."""
        return self._getpid() == self._pid

    def add(self, event: Event) -> None:
        """Hold `event` back until the next `send`. No student code may run in between."""
        self._waiting.append(b"\n" + self._token + self._encode(event) + b"\n")

    def send(self, *events: Event) -> None:
        if not self.in_job:
            self._exit(0)
        for event in events:
            self.add(event)
        data, self._waiting = b"".join(self._waiting), []
        self._put(data)

    def ping(self) -> None:
        """End this process if no one is listening any more."""
        self._put(b"\n")

    def _put(self, data: bytes) -> None:
        try:
            with self._lock:
                while data:
                    data = data[self._write(self.fd, data) :]
        except OSError:
            self._exit(1)

    def leave(self, *last_words: Event) -> NoReturn:
        self.send(*last_words)
        self._exit(0)
