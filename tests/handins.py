"""Small assignments and invented students' files, for the tests of intake, rules and gradebooks."""

import csv
import io
import json
import zipfile

from grader.model.assignment import Assignment, Definition, Settings

STARTER = 'RATE = 2\n\n\ndef double(x):\n    raise NotImplementedError("double")\n'
WORK = "RATE = 2\n\n\ndef double(x):\n    return RATE * x\n"
OTHER_WORK = "def double(x):\n    return x + x\n"


def assignment(files=("lab.py",), **settings):
    outline = (Definition("lab.py", "double", "function", ("double",)), Definition("box.py", "Box", "class"))
    return Assignment(
        name="lab",
        settings=Settings("A lab", files, **settings),
        suite={"test_public.py": b"", "test_hidden.py": b""},
        provided={"client.py": b"print()"},
        solution={},
        starter={"lab.py": STARTER},
        outline=outline,
    )


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]})


# A real assignment, for the tests that run the command. WORK earns 2 of 2, and HALF earns 1.
SUITE = """
from lab import double


def test_zero():
    assert double(0) == 0


def test_four():
    assert double(4) == 8
"""
HALF = "def double(x):\n    return x * x\n"


def lab(make_course, settings=""):
    return make_course({"lab.py": WORK}, SUITE, settings, files=("lab.py",))


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def enter(out, **entries):
    """Type into marks.csv: enter(out, mira={"override": 2}). A column is named by its header's first word."""
    path = out / "marks.csv"
    rows = list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))
    columns = [header.split()[0] for header in rows[0]]
    for student, cells in entries.items():
        (row,) = (row for row in rows if row[0].lstrip("'") == student)
        for column, text in cells.items():
            row[columns.index(column)] = text
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def scores(graded):
    return {student: row["score"] for student, row in graded.rows.items()}
