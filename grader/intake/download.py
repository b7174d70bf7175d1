"""A whole class, or one student's folder."""

from collections import defaultdict
from itertools import count, islice
from pathlib import Path

from msgspec import Struct, structs

from grader.intake.choose import choose
from grader.intake.formats import RECOGNISED, plain
from grader.intake.formats.handin import HandIn, Sorted
from grader.intake.tree import Node, Unreadable, at, unzip
from grader.intake.wanted import Wanted, base_name, wanted_by
from grader.model.assignment import Assignment
from grader.model.errors import GraderError
from grader.model.submission import Receipt, Submission, fold

MOST_STUDENTS = 200_000
MOST_DOWNLOAD_ENTRIES = 1_000_000
MOST_WRAPPERS = 3


class Entry(Struct, frozen=True):
    """One student's place in a download. Nothing of their work is read before `load`."""

    handin: HandIn
    wanted: Wanted

    @property
    def student(self) -> str:
        return self.handin.receipt.student

    @property
    def receipt(self) -> Receipt:
        """What the download says, before any file is read."""
        return self.handin.receipt

    def with_receipt(self, receipt: Receipt) -> "Entry":
        return Entry(structs.replace(self.handin, receipt=receipt), self.wanted)

    def load(self) -> Submission:
        """Read the work. What is wrong with it goes into the receipt."""
        nodes = self.handin.nodes
        try:
            if len(nodes) == 1 and nodes[0].kind == "folder":
                nodes = nodes[0].children()
            elif len(nodes) == 1 and nodes[0].kind == "link":
                raise Unreadable("is a link, and links are not followed")
        except Unreadable as why:
            return Submission(structs.replace(self.receipt, unusable=f"{nodes[0].name} {why}."), {})
        submission = choose(nodes, self.receipt, self.wanted, self.handin.named_by_id)
        absent = [file.name for file in self.wanted.code if file.name not in submission.files]
        if absent and submission.files and self.handin.attempts > 1:
            review = (
                *submission.receipt.review,
                f"The last attempt lacks {absent[0]}; an earlier one may have it.",
            )
            return Submission(structs.replace(submission.receipt, review=review), submission.files)
        return submission


class Intake(Struct, frozen=True):
    format: str  # "Canvas", "Moodle", "Blackboard", "Brightspace", "Gradescope", "git clones" or "plain"
    entries: list[Entry]  # sorted by id, and no id twice
    strays: list[str]  # each file that belongs to nobody, and why


def read_class(path: Path, assignment: Assignment) -> Intake:
    """Sort a folder, a zip or an LMS download by student."""
    wanted = wanted_by(assignment)
    try:
        found = _sort(_open(path), wanted)
    except Unreadable as why:
        raise GraderError(path, f"It {why}.", "Give a folder or a zip of submissions.") from None
    if not found.handins:
        remedy = "It should hold a folder, .py, .ipynb or .zip for each student, or be an LMS download."
        raise GraderError(path, " ".join(["It holds no submissions.", *found.strays[:3]]), remedy)
    if len(found.handins) > MOST_STUDENTS:
        raise GraderError(path, f"It holds more than {MOST_STUDENTS:,} submissions.", "Grade it in parts.")
    entries = [Entry(handin, wanted) for handin in _told_apart(found.handins)]
    return Intake(found.format, sorted(entries, key=lambda entry: entry.student), sorted(found.strays))


def read_folder(path: Path, assignment: Assignment, student: str = "") -> Submission:
    """Read one student's folder or file, exactly as it would be read in a class."""
    if not path.exists():
        raise GraderError(path, "There is no such file or folder.")
    node = at(path)
    return Entry(HandIn(Receipt(student or node.name), [node]), wanted_by(assignment)).load()


def _open(path: Path) -> Node:
    if not path.exists():
        raise Unreadable("does not exist")
    top = at(path)
    if top.kind == "folder":
        return top
    if top.kind == "special" or top.suffix in (".py", ".ipynb"):
        return Node("", "folder", [top])
    return Node(path.stem, "folder", unzip(str(path), MOST_DOWNLOAD_ENTRIES))


def _sort(top: Node, wanted: Wanted) -> Sorted:
    """Look for a known format, also inside the folders that zipping and unzipping wrap around it."""
    levels = [(top, _listing(top))]
    while True:
        folder, nodes = levels[-1]
        for recognise in RECOGNISED:
            if found := recognise(folder.name, nodes):
                return found
        if len(nodes) != 1 or nodes[0].kind != "folder" or len(levels) > MOST_WRAPPERS:
            break
        try:
            levels.append((nodes[0], _listing(nodes[0])))
        except Unreadable:
            break
    # On disk, a lone folder is a student. In a zip it is more often the folder that was zipped.
    if isinstance(top.source, list):
        for depth, (folder, nodes) in reversed(list(enumerate(levels))):
            if depth and _is_class(nodes, wanted, at_least=1 if folder.name == top.name else 2):
                return plain.sort(nodes, wanted.rules)
    return plain.sort(levels[0][1], wanted.rules)


def _listing(folder: Node) -> list[Node]:
    return sorted((node for node in folder.children() if not node.is_litter), key=lambda node: node.name)


def _is_class(nodes: list[Node], wanted: Wanted, at_least: int) -> bool:
    names = [base_name(node.name) for node in nodes if node.kind == "file"]
    if any(file.near.fullmatch(name) for file in wanted.code for name in names):
        return False
    handins = plain.sort(nodes, wanted.rules).handins
    usable = (handin for handin in handins[:50] if Entry(handin, wanted).load().files)
    return len(list(islice(usable, at_least))) == at_least


def _told_apart(handins: list[HandIn]) -> list[HandIn]:
    """Grade entries that share an id one by one, and hold them all for review.

    Ids that differ only in case or in how an accent is spelt count as shared: a gradebook cannot tell them
    apart, and on Windows and macOS their output files would overwrite each other.
    """
    by_id = defaultdict(list)
    for handin in handins:
        by_id[fold(handin.receipt.student)].append(handin)
    result = []
    for sharing in by_id.values():
        if len(sharing) == 1:
            result += sharing
            continue
        names = ", ".join(f'"{handin.nodes[0].name}"' for handin in sharing[:10] if handin.nodes)
        numbers = count(2)
        for position, handin in enumerate(sharing):
            student = shared = handin.receipt.student
            while position and fold(student) in by_id:
                student = f"{shared} ({next(numbers)})"
            this = f' This one is "{handin.nodes[0].name}".' if handin.nodes else ""
            review = (*handin.receipt.review, f'Duplicate id: "{shared}" is the id of {names}.{this}')
            aliases = (*handin.receipt.aliases, shared)
            receipt = structs.replace(handin.receipt, student=student, review=review, aliases=aliases)
            result.append(structs.replace(handin, receipt=receipt))
    return result
