"""Moodle's "Download all submissions": `Name_participant_assignsubmission_file`, as folders or flat."""

import re
from collections import defaultdict

from grader.intake.formats.handin import HandIn, Sorted, match_names
from grader.intake.tree import Node
from grader.model.submission import Receipt

NAME = re.compile(r"(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_(?P<plugin>[a-z]+)(?:_(?P<file>.*))?")


def recognise(folder: str, nodes: list[Node]) -> Sorted | None:
    matches, strays = match_names(NAME, nodes, "Moodle")
    if not matches:
        return None
    by_student = defaultdict(list)
    for match, node in matches:
        by_student[match["participant"], match["name"]].append(node.called(match["file"] or match["plugin"]))
    handins = []
    for (student, name), files in by_student.items():
        upload = f"{name.replace('_', ' ')}_{student}_assignsubmission_file_"
        handins.append(HandIn(Receipt(student, "" if name == "Participant" else name, upload=upload), files))
    return Sorted("Moodle", handins, strays)
