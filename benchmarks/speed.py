"""The waits that a student or an instructor feels, each beside what it should be compared with."""

import argparse
import ast
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import sides
from benchmarks import work as works
from benchmarks.measure import GRADER, NO_AUTOLOAD, PYTEST, Command, use_bytecode
from benchmarks.work import Program, Work


def against(label: str, seconds: float, other: str, other_seconds: float) -> str:
    return f"{label}: {seconds:.3f} s, {seconds / other_seconds:.2f}x {other} ({other_seconds:.3f} s)"


def medians(commands: list[Command], repeats: int) -> list[float]:
    """They take turns, so that a busy moment falls on all. The first round only fills caches."""
    rounds = [[command.run() for command in commands] for _ in range(repeats + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def starter(scratch: Path) -> Path:
    Command([*GRADER, "start", "card", "starter"], scratch).run()
    return scratch / "starter"


def timed_grading(work: Work, trial: sides.Trial) -> float:
    seconds = trial.commands[0].run()
    if wrong := work.misgraded(trial.failures()):
        sys.exit(f"Wrong verdicts: {' '.join(wrong)}")
    return seconds


def usage(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    bare = [sys.executable, "-c", "import argparse; argparse.ArgumentParser().parse_args()"]
    ours, theirs = medians(
        [Command([*words, "--help"], scratch) for words in (GRADER, bare)], options.repeats
    )
    yield against("grader --help", ours, "a bare argparse program", theirs)


def check(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    folder = starter(scratch)
    pytest = Command(PYTEST, folder, codes=(1,))
    commands = [
        Command([*GRADER, "check"], folder, codes=(1,)),
        pytest._replace(environment=NO_AUTOLOAD),
        pytest,
    ]
    ours, bare, plain = medians(commands, options.repeats)
    yield against("grader check on card's starter", ours, "pytest with plugin autoload off", bare)
    yield against("grader check on card's starter", ours, "pytest with the installed plugins", plain)


def watch(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    folder, times = starter(scratch), []
    command = [*GRADER, "check", "--watch"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout
        checks = (line for line in process.stdout if line.startswith("Watching"))
        try:
            next(checks)
            for number in range(options.repeats):
                time.sleep(0.5)
                start = time.perf_counter()
                with open(folder / "card.py", "a") as file:
                    file.write(f"_save = {number}\n")
                next(checks)
                times.append(time.perf_counter() - start)
        finally:
            process.terminate()
    yield f"grader check --watch, from a save to its result: {median(times):.3f} s"


def batch(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    work = works.load(options.work, scratch / "course").sized(options.students)
    trials = [sides.grader(work, scratch / str(jobs), jobs) for jobs in (1, 2)]
    one, two, again = (timed_grading(work, trial) for trial in (*trials, trials[1]))
    yield against(f"{options.students} students, one job", one, "two jobs", two)
    yield against("a second run, nothing changed", again, "the first", two)


def loop(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    others = works.load(options.work, scratch / "course").sized(options.students)
    tree = ast.parse(others.solution)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body = ast.parse("while True: pass").body
    alone = timed_grading(others, sides.grader(others, scratch / "alone", 1))
    # Its name puts it first in the queue.
    work = replace(others, programs={"loops": Program(ast.unparse(tree), None), **others.programs})
    trial, start = sides.grader(work, scratch / "run", 2), time.time()
    timed_grading(others, trial)
    out = scratch / "run" / "out"
    ended = max((out / f"feedback/{id}.html").stat().st_mtime for id in others.programs) - start
    report = json.loads((out / "reports/loops.json").read_bytes())
    failed = f"{sum(test['outcome'] != 'passed' for test in report['tests'])} of {len(report['tests'])}"
    yield f"a loop in every function: {report['duration']:.1f} s, failing {failed} tests"
    yield against(f"the other {options.students} meanwhile, on the second job", ended, "one job alone", alone)


PARTS = {"help": usage, "check": check, "watch": watch, "batch": batch, "loop": loop}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=15, help="of help, check and watch: the median counts")
    parser.add_argument("--students", type=int, default=600, help="in batch and loop")
    parser.add_argument("--work", choices=works.WORKS, default="card", help="in batch and loop")
    options = parser.parse_args()
    use_bytecode()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            for line in PARTS[name](options, Path(scratch)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
