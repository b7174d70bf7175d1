"""A folder, `.py`, `.ipynb` or `.zip` for each student, named by the student's id."""

from grader.intake.formats.handin import HandIn, Sorted
from grader.intake.tree import Node
from grader.model.rules import Rules
from grader.model.submission import Receipt


def sort(nodes: list[Node], rules: Rules) -> Sorted:
    # Where no file follows the naming rule, the instructor has renamed them all.
    renamed = not (rules.file_name and any(rules.file_name.allows(node.name) for node in nodes))
    handins, strays = [], []
    for node in nodes:
        if node.kind == "escape":
            strays.append(f"{node.name}: it points outside the zip.")
        elif node.kind != "folder" and node.suffix in (".py", ".ipynb", ".zip"):
            receipt = Receipt(node.name[: -len(node.suffix)])
            handins.append(HandIn(receipt, [node], named_by_id=renamed and node.suffix != ".zip"))
        elif node.kind in ("folder", "link"):
            handins.append(HandIn(Receipt(node.name), [node]))
        else:
            strays.append(f"{node.name}: it is not a folder, .py, .ipynb or .zip.")
    return Sorted("plain", handins, strays)
