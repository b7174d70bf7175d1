"""Canvas's "Download Submissions": `name_[LATE_]user_attachment_file`, with no times."""

import re
from collections import defaultdict

from grader.intake.formats.handin import HandIn, Sorted, match_names
from grader.intake.tree import Node
from grader.model.submission import Receipt

NAME = re.compile(
    r"(?:(?P<late_anon>LATE_)?anon_(?P<anon>[A-Za-z0-9]{5})"
    # A group may be called "team_3", so a short number that two long ones follow is still the name.
    r"|(?P<name>[^\s.]+?(?:_\d{1,2}(?=_\d{4,}_\d{4,}_))?)_(?P<late>LATE_|late_)?(?P<user>\d+))"
    r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)


def recognise(folder: str, nodes: list[Node]) -> Sorted | None:
    matches, strays = match_names(NAME, nodes, "Canvas")
    if all(node.kind == "folder" for _, node in matches):
        return None
    by_student = defaultdict(list)
    for match, node in matches:
        by_student[match["user"] or f"anon_{match['anon']}", match["name"] or ""].append((match, node))
    handins = []
    for (student, name), uploads in by_student.items():
        names = [node.name for match, node in uploads if match["attachment"] and node.kind == "file"]
        receipt = Receipt(
            student,
            name,
            late=any(match["late"] or match["late_anon"] for match, _ in uploads),
            upload=min(names, key=_unfit_for_feedback, default=""),
        )
        handins.append(HandIn(receipt, [node.called(m["file"] or m["typed"]) for m, node in uploads]))
    return Sorted("Canvas", handins, strays)


def _unfit_for_feedback(name: str) -> tuple[bool, bool]:
    """On re-upload, Canvas ignores a file whose last field starts with "link"."""
    return name.rpartition("_")[2].startswith("link"), not name.lower().endswith((".py", ".ipynb", ".zip"))
