"""The private folder in which one worker's submissions run, one after another."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

WORK = "work"  # the current folder of the tests
TEMP = "tmp"  # their home and temporary folder
MAX_ENTRIES = 20_000


def create() -> Path:
    home = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
    for name in (WORK, TEMP):
        (home / name).mkdir()
    return home


def fill(home: Path, files: dict[str, bytes]) -> None:
    """Leave `files` there and nothing else. The two folders stay, because the guards are tied to them."""
    for name in (WORK, TEMP):
        with os.scandir(os.path.join(home, name)) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    remove(Path(entry.path))
                else:
                    _unlink(entry.path)
    for name, content in files.items():
        path = os.path.join(home, WORK, name)
        if "/" in name:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "xb") as file:
            file.write(content)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:  # Windows does not delete a read-only file.
        os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if sys.platform != "win32" and folder.exists():
        # Student code can make folders that are unreadable, or deeper than rmtree can go.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, str(folder)], capture_output=True, check=False)


def holds_more_than(home: Path, size: int) -> bool:
    """Say whether the folder holds over `size` bytes, or more files than any honest program writes."""
    count = 0
    folders = [str(home)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                count += 1
                size -= entry.stat(follow_symlinks=False).st_size
                if size < 0 or count > MAX_ENTRIES:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return False
