"""Measures a Gradescope bundle's CPU time and memory. Linux only.

python -m benchmarks.gradescope ASSIGNMENT
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import psutil

from grader.course.load import load_assignment

STUB = re.compile(r"^( +)raise NotImplementedError\(.*\)$", re.MULTILINE)
IN_EVERY_FUNCTION = {
    "endless loops": r"\1while True: pass",
    "endless allocation": r"\1hoard = []\n\1while True: hoard.append(b'x' * 10**6)",
}


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(root: Path) -> str:
    """Memory is the sum of resident sizes, which counts shared pages more than once."""
    before, peak = cpu_seconds(), 0
    process = psutil.Popen(["bash", str(root / "source" / "run_autograder")])
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(child.memory_info().rss for child in process.children(recursive=True)))
        time.sleep(0.01)
    results = json.loads((root / "results" / "results.json").read_bytes())
    verdict = f"{results['extra_data']['status']}, score {results['score']}"
    return f"{cpu_seconds() - before:6.1f} CPU s {peak / 2**20:5.0f} MB  {verdict}"


def main(name: str, root: Path) -> None:
    assignment = load_assignment(name)
    command = [sys.executable, "-m", "grader", "export", "gradescope", name, "--out", str(root / "b.zip")]
    subprocess.run(command, check=True)
    ZipFile(root / "b.zip").extractall(root / "source")
    subprocess.run(["bash", str(root / "source" / "setup.sh")], check=True)
    (root / "submission_metadata.json").write_text('{"created_at": "2031-03-04T12:00:00Z"}')
    (root / "submission").mkdir()
    submissions = {"the solution": assignment.solution} | {
        label: {file: STUB.sub(code, text) for file, text in assignment.starter.items()}
        for label, code in IN_EVERY_FUNCTION.items()
    }
    for label, files in submissions.items():
        for file, text in files.items():
            (root / "submission" / file).write_text(text, "utf-8")
        print(f"{label:<20}{measure(root)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
