"""Grades every real program, compares each verdict with the data set's, and times fresh pytest beside it.

python -m benchmarks.agreement [--jobs N] [--sample N] [--no-baseline]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks import nus

HANG_SECONDS = 2  # pytest has no limit of its own; this is less than the grader spends on most such programs


def fresh_pytest(exercise: nus.Exercise, scratch: Path, jobs: int) -> None:
    """One `pytest --json-report` a student, at its quickest: no other plugin is loaded."""
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "pytest_jsonreport.plugin", "--json-report"]

    def run(submission: Path) -> None:
        folder = shutil.copytree(submission, scratch / submission.name)
        shutil.copy(exercise.assignment / "test_hidden.py", folder)
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=HANG_SECONDS)
            assert (folder / ".report.json").is_file(), f"pytest wrote no report for {submission.name}"

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, exercise.submissions.iterdir()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--sample", type=int, help="programs of each exercise (default: all)")
    parser.add_argument("--no-baseline", action="store_true", help="do not run fresh pytest")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    wrong: list[str] = []
    our_total = their_total = 0.0
    print(f"{'exercise':<10} {'agree':>12} {'grader':>9} {'fresh pytest':>13} {'ratio':>6}")
    for name in nus.EXERCISES:
        with tempfile.TemporaryDirectory() as folder:
            course = Path(folder)
            exercise = nus.lay_out(name, course, options.sample)
            start = time.perf_counter()
            rows = nus.grade(exercise, course / "out", "--jobs", str(options.jobs))
            ours = time.perf_counter() - start
            our_total += ours
            differing = nus.disagreements(exercise, course / "out", rows)
            wrong += differing
            total = len(exercise.data["submissions"])
            line = f"{name:<10} {f'{total - len(differing)}/{total}':>12} {ours:>7.1f} s"
            if not options.no_baseline:
                start = time.perf_counter()
                fresh_pytest(exercise, course / "fresh", options.jobs)
                theirs = time.perf_counter() - start
                their_total += theirs
                line += f" {theirs:>11.1f} s {theirs / ours:>5.1f}x"
            print(line, flush=True)
    if their_total:
        print(f"{'all':<23} {our_total:>7.1f} s {their_total:>11.1f} s {their_total / our_total:>5.1f}x")
    if wrong:
        print("Disagree:", *wrong)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
