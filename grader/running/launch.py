"""Starts and ends the processes that run jobs: forks of a warm worker, or spawned workers."""

import os
import queue
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec

from grader.running.messages import STOP_FILE, Job, Setup, framed, read_frame
from grader.running.workspace import TEMP, WORK

if TYPE_CHECKING:
    import psutil

LOG_FILE = "log"
PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "TCL_LIBRARY", "TK_LIBRARY")  # Python may not start without


class WorkerLost(Exception):
    """The worker failed, through no fault of the submission."""


class Launcher(Protocol):
    """Runs one job at a time."""

    def guards(self) -> tuple[str, ...]:
        """Name the kernel's guards that jobs run under."""

    def start(self, job: Job, preload: tuple[str, ...]) -> None: ...

    def read(self, seconds: float) -> bytes | None:
        """Return what the job wrote: None when it wrote nothing in that time, and b"" when it has ended."""

    def processes(self) -> "list[psutil.Process]":
        """The job's own process first, then all that it started."""

    def alive(self) -> bool: ...

    def interrupt(self) -> None:
        """Ask the job to say where it is, and to end."""

    def end(self) -> int:
        """Kill the job and all that it started. Return its exit code, or minus the signal that ended it."""

    def close(self) -> None: ...


def can_fork() -> bool:
    return hasattr(os, "fork") and os.environ.get("GRADER_START_METHOD") != "spawn"


def _start_worker(setup: Setup, stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    temp = os.path.join(setup.home, TEMP)
    package_parent = str(Path(__file__).resolve().parents[2])
    search_path = [entry for entry in sys.path if os.path.isabs(entry)]
    if package_parent not in search_path:  # First, or another installed grader would be the worker.
        search_path.insert(0, package_parent)
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), temp)
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment |= {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "PYTHONPATH": os.pathsep.join(search_path),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "MPLBACKEND": "Agg",
        "USER": "student",
        "USERNAME": "student",
    }
    with open(os.path.join(setup.home, LOG_FILE), "wb") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "grader.running.worker"],
            stdin=stdin,
            stdout=stdout,
            stderr=log,
            cwd=os.path.join(setup.home, WORK),
            env=environment,
            start_new_session=True,
        )


def _family(parent: int) -> "list[psutil.Process]":
    import psutil

    try:
        process = psutil.Process(parent)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


if sys.platform != "win32":

    class Forking:
        """The job goes straight to the fork, so the worker's memory never holds anyone's code."""

        def __init__(self, setup: Setup) -> None:
            self._control, theirs = socket.socketpair()
            with theirs:
                self._worker = _start_worker(setup, theirs.fileno(), subprocess.DEVNULL)
            self._guards: tuple[str, ...] | None = None
            self._pid = 0
            with suppress(OSError):  # The next question finds that out.
                self._control.sendall(framed(msgspec.msgpack.encode(setup)))

        def _ask(self, request: str, *fds: int) -> str:
            try:
                socket.send_fds(self._control, [b"!"], fds)
                self._control.sendall(framed(request.encode()))
                return read_frame(self._control.fileno()).decode()
            except (OSError, EOFError) as error:
                raise WorkerLost("the worker ended") from error

        def guards(self) -> tuple[str, ...]:
            if self._guards is None:
                self._guards = tuple(self._ask("guards").split())
            return self._guards

        def start(self, job: Job, preload: tuple[str, ...]) -> None:
            self._channel, theirs = socket.socketpair()
            with theirs:
                self._pid = int(self._ask(" ".join(["fork", *preload]), theirs.fileno()))
            self._poll = select.poll()
            self._poll.register(self._channel, select.POLLIN)
            with suppress(OSError):  # Reading finds that out.
                self._channel.sendall(framed(msgspec.msgpack.encode(job)))

        def read(self, seconds: float) -> bytes | None:
            try:
                return self._channel.recv(1 << 16) if self._poll.poll(seconds * 1000) else None
            except ConnectionError:
                return b""

        def processes(self) -> "list[psutil.Process]":
            # On Linux the worker adopts orphans, so its family holds them too.
            return sorted(_family(self._worker.pid)[1:], key=lambda process: process.pid != self._pid)

        def alive(self) -> bool:
            import psutil

            try:
                return psutil.Process(self._pid).status() != psutil.STATUS_ZOMBIE
            except psutil.Error:
                return False

        def interrupt(self) -> None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGUSR1)

        def end(self) -> int:
            try:
                return int(self._ask("end"))
            except WorkerLost:
                with suppress(OSError):
                    os.killpg(self._pid, signal.SIGKILL)
                raise
            finally:
                self._channel.close()

        def close(self) -> None:
            self._control.close()
            self._worker.kill()
            self._worker.wait()


class Spawning:
    """For Windows. It uses nothing that Windows lacks, so that any system can test it."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._stop_file = Path(setup.home, STOP_FILE)

    def guards(self) -> tuple[str, ...]:
        return ()

    def start(self, job: Job, preload: tuple[str, ...]) -> None:
        self._stop_file.unlink(missing_ok=True)
        self._worker = worker = _start_worker(self._setup, subprocess.PIPE, subprocess.PIPE)
        self._seen: set[psutil.Process] = set()
        self._chunks: queue.Queue[bytes] = queue.Queue()
        request = b"".join(framed(msgspec.msgpack.encode(part)) for part in (self._setup, job))

        def talk(chunks: queue.Queue[bytes]) -> None:  # Windows cannot wait on a pipe with a time limit.
            assert worker.stdin and worker.stdout
            with suppress(OSError), worker.stdin:
                worker.stdin.write(request)
            with worker.stdout:
                while chunk := os.read(worker.stdout.fileno(), 1 << 16):
                    chunks.put(chunk)
            chunks.put(b"")

        threading.Thread(target=talk, args=[self._chunks], daemon=True).start()

    def read(self, seconds: float) -> bytes | None:
        try:
            return self._chunks.get(timeout=seconds)
        except queue.Empty:
            return None

    def processes(self) -> "list[psutil.Process]":
        family = _family(self._worker.pid)
        self._seen.update(family)
        return family

    def alive(self) -> bool:
        return self._worker.poll() is None

    def interrupt(self) -> None:
        self._stop_file.touch()

    def end(self) -> int:
        import psutil

        self.processes()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._worker.pid, signal.SIGKILL)
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()
        code = self._worker.wait()
        if sys.platform == "win32":  # Its files stay locked until a process has really gone.
            psutil.wait_procs(self._seen, timeout=5)
        return code

    def close(self) -> None:
        pass


def launcher_for(setup: Setup) -> Launcher:
    if sys.platform != "win32" and setup.fork:
        return Forking(setup)
    return Spawning(setup)
