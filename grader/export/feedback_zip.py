"""The files of a feedback zip, named as Moodle and Canvas want them."""

import json
import posixpath
from collections.abc import Callable
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

TAKES_FEEDBACK = ("Canvas", "Moodle")


def feedback_file(lms: str, upload: str, page: bytes, text: Callable[[], str]) -> tuple[str, bytes] | None:
    """Return a name in the zip and its content, or None where the LMS would not take any."""
    if not upload:
        return None
    if lms == "Moodle":
        return f"{upload}/feedback.html", page
    if upload.rpartition("_")[2].startswith("link"):  # Canvas takes these for links, and ignores them
        return None
    # Canvas shows the file under the name of the student's own upload, so it has to be of that kind.
    match posixpath.splitext(upload)[1].lower():
        case ".py":
            lines = ["Feedback on your work. This is not your code.", "", *text().splitlines()]
            return upload, "".join(f"# {line}".rstrip() + "\n" for line in lines).encode()
        case ".txt" | ".md":
            return upload, "".join(f"    {line}\n" for line in text().splitlines()).encode()
        case ".ipynb":
            cell = {"cell_type": "raw", "metadata": {}, "source": text()}
            notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
            return upload, json.dumps(notebook, indent=1).encode()
        case ".zip":
            with ZipFile(buffer := BytesIO(), "w") as archive:
                add(archive, "feedback.html", page)
            return upload, buffer.getvalue()
        case ".html":
            return upload, page
    return None


def add(archive: ZipFile, name: str, content: bytes) -> None:
    """Add a file with a fixed date, so that the same feedback makes the same zip."""
    info = ZipInfo(name)
    info.external_attr = 0o644 << 16
    archive.writestr(info, content, ZIP_DEFLATED)
