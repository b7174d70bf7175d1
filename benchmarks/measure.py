"""Runs commands, and measures their time and memory. Linux only."""

import compileall
import os
import resource
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import grader

GRADER = (sys.executable, "-m", "grader")
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")
NO_AUTOLOAD = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
SAMPLE_SECONDS = 0.2


class Command(NamedTuple):
    arguments: Sequence[object]
    folder: Path  # it runs there, and its output goes to `log` there
    environment: Mapping[str, str] = {}
    codes: tuple[int, ...] = (0,)

    def run(self) -> float:
        """Return the seconds that it took. End the benchmark if it failed."""
        words, log = list(map(str, self.arguments)), self.folder / "log"
        with open(log, "wb") as file:
            start = time.perf_counter()
            code = subprocess.call(
                words,
                cwd=self.folder,
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        if code not in self.codes:
            sys.exit(f"{' '.join(words)} ended with {code}:\n{log.read_text('utf-8', 'replace')[-3000:]}")
        return time.perf_counter() - start


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of all processes together, with shared pages counted once


def use_bytecode() -> None:
    """pip compiles what it installs, but not a checkout."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(grader.__file__).parent, quiet=1)


def measure(commands: Sequence[Command], jobs: int = 1) -> Cost:
    peak, cpu, start = 0, _cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(lambda c: (c.run(), time.perf_counter())[1], command) for command in commands]
        while wait(runs, SAMPLE_SECONDS).not_done:
            peak = max(peak, sum(map(_memory, psutil.Process().children(recursive=True))))
    return Cost(max(run.result() for run in runs) - start, _cpu_seconds() - cpu, peak / 2**20)


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss)
    return 0


def write(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder
