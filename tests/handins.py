"""Small assignments and invented students' files, for the tests of intake, rules and gradebooks."""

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
