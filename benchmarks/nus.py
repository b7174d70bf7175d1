"""The real student programs that the benchmarks run on. They are not part of this project.

They come from the Refactory data set (Hu, Ahmed, Mechtaev, Leong and Roychoudhury, ASE 2019). NUS_DATA names
the folder that holds them: see docs/performance.md.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("NUS_DATA") or Path(__file__).resolve().parents[2] / "shared" / "nus")
EXERCISES = ("search", "birthdays", "sort_age")


@dataclass(frozen=True)
class Exercise:
    name: str
    assignment: Path
    solution: Path
    submissions: Path
    data: dict[str, Any]  # the data set's own record; "submissions" holds only those laid out


def lay_out(name: str, course: Path, sample: int | None = None) -> Exercise:
    """Write one exercise as a course folder, with all of its programs or a fixed sample of them."""
    source = DATA / f"{name}.json"
    if not source.is_file():
        sys.exit(f"{source} does not exist. Set NUS_DATA to the data set's folder.")
    subprocess.run([sys.executable, str(DATA / "lay_out.py"), str(source), str(course)], check=True)
    data = json.loads(source.read_text("utf-8"))
    folders = [course / kind / name for kind in ("assignments", "solutions", "submissions")]
    if sample is not None:
        random.Random(0).shuffle(data["submissions"])
        for program in data["submissions"][sample:]:
            shutil.rmtree(folders[2] / program["id"])
        del data["submissions"][sample:]
    return Exercise(name, folders[0], folders[1], folders[2], data)


def grade(exercise: Exercise, out: Path, *options: str) -> dict[str, dict[str, str]]:
    """Run the real command, and return the rows of grades.csv by student."""
    command = ["grade", str(exercise.assignment), str(exercise.submissions), "--out", str(out), *options]
    subprocess.run([sys.executable, "-m", "grader", *command], check=True, stdout=subprocess.DEVNULL)
    with open(out / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def disagreements(exercise: Exercise, out: Path, rows: dict[str, dict[str, str]]) -> list[str]:
    """The programs that lack a page, are flagged, or differ from the data set in any one verdict."""
    wrong = []
    for program in exercise.data["submissions"]:
        id, verdicts = program["id"], program["verdicts"]
        result = json.loads((out / "results" / f"{id}.json").read_bytes())
        passed = [check["state"] == "passed" for step in result["steps"] for check in step["checks"]]
        agrees = verdicts is None or (
            passed == [letter == "P" for letter in verdicts] and rows[id]["score"] == str(verdicts.count("P"))
        )
        if not (agrees and rows[id]["status"] == "graded" and (out / "feedback" / f"{id}.html").is_file()):
            wrong.append(id)
    return wrong
