"""What every format's module returns."""

import re

from msgspec import Struct

from grader.intake.tree import Node
from grader.model.submission import Receipt


class HandIn(Struct, frozen=True):
    receipt: Receipt
    nodes: list[Node]  # of one attempt, under the names that the student gave them
    attempts: int = 1
    named_by_id: bool = False  # the file's name is the student's id, and may not be of their choosing


class Sorted(Struct, frozen=True):
    format: str
    handins: list[HandIn]
    strays: list[str]


def match_names(
    pattern: re.Pattern[str], nodes: list[Node], lms: str
) -> tuple[list[tuple[re.Match[str], Node]], list[str]]:
    """Return the nodes that an LMS named, and the strays. It named none if it did not name most."""
    matches, others = [], []
    for node in nodes:
        if node.kind != "escape" and (match := pattern.fullmatch(node.name)):
            matches.append((match, node))
        else:
            others.append(node)
    if len(matches) < sum(
        node.kind == "folder" or node.suffix in (".py", ".ipynb", ".zip") for node in others
    ):
        return [], []
    return matches, [f"{node.name}: its name is not one that {lms} gives to a submission." for node in others]


def last_of(attempts: int) -> tuple[str, ...]:
    return (f"The last of {attempts} attempts was graded.",) if attempts > 1 else ()
