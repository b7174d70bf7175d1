"""How a file is laid out. Where a fair marker could go either way, nothing is found."""

import re
from collections import Counter
from functools import lru_cache

FIRST_DEFINITION = re.compile(r"^(?:async +def|def|class) ", re.MULTILINE)
MARGIN = " #*\"'"
SLIPS_ALLOWED = 1
NOT_CODE = re.compile(
    r"""#[^\n]*|\"\"\"(?:[^\\"]++|\\.|"(?!""))*+(?:\"\"\")?|\'\'\'(?:[^\\']++|\\.|'(?!''))*+(?:\'\'\')?"""
    r"""|"(?:[^\\"\n]++|\\.)*+"?|'(?:[^\\'\n]++|\\.)*+'?""",
    re.DOTALL,
)


def blank_labels(labels: tuple[str, ...], source: str, starter: str) -> list[str]:
    """Return the labels, such as "Name", that are not filled in above the first definition."""
    lines, given = _top_lines(source), set(_top_lines(starter))
    patterns = {
        label: re.compile(rf"(?:[\w']+ ){{0,2}}_*{re.escape(label)}_*(?: [^:]{{0,30}}(?=:))?\b(.*)", re.I)
        for label in labels
    }

    def is_filled(pattern: re.Pattern[str]) -> bool:
        answers = []
        for line, below in zip(lines, [*lines[1:], ""], strict=False):
            if match := pattern.match(line):
                answers += [match[1]] if line not in given else []
                is_label = any(other.match(below) for other in patterns.values())
                answers += [below] if below not in given and not is_label else []
        return any(character.isalnum() for answer in answers for character in answer)

    return [label for label, pattern in patterns.items() if not is_filled(pattern)]


def _top_lines(source: str) -> list[str]:
    top = FIRST_DEFINITION.split(source.removeprefix("\ufeff"), maxsplit=1)[0]
    lines = [" ".join(line[:500].split()).strip(MARGIN) for line in top.splitlines()]
    return ["" if line.startswith(("import ", "from ")) else line for line in lines]


def uneven_lines(source: str, starter: str) -> list[int]:
    """Return the first lines of badly indented blocks, unless there is only a slip.

    Any one step is good: a tab, or 2 to 8 spaces. The starter's blocks may keep the starter's step.
    """
    given = _blocks(starter)
    given_steps, given_heads = {step for _, step, _ in given}, {head for _, _, head in given}
    own = [
        (line, step)
        for line, step, head in _blocks(source)
        if step not in given_steps or not (head in given_heads or FIRST_DEFINITION.match(head))
    ]
    fair = Counter(step for _, step in own if re.fullmatch(r"\t| {2,8}", step))
    usual = max(fair, key=fair.__getitem__, default="")
    uneven = [line for line, step in own if step != usual]
    return uneven if len(uneven) > SLIPS_ALLOWED else []


@lru_cache(maxsize=16)  # the starter's are asked for again and again
def _blocks(source: str) -> list[tuple[int, str, str]]:
    """Return each block's first line, the white space that it adds, and the line that opens it.

    `tokenize` would take several milliseconds a student, and gives up at a syntax error.
    """
    source = re.sub(r"\r\n?", "\n", source.replace("\f", ""))
    blocks, head, margin, depth, goes_on = [], "", "", 0, False
    for number, line in enumerate(NOT_CODE.sub(_emptied, source).split("\n"), 1):
        if not (code := line.strip()):
            continue
        if depth <= 0 and not goes_on:
            outer, margin, depth = margin, line[: len(line) - len(line.lstrip())], 0
            if margin != outer and not outer.startswith(margin):
                blocks.append((number, margin.removeprefix(outer), head))
            head = code
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        goes_on = code[-1] == "\\"
    return blocks


def _emptied(match: re.Match[str]) -> str:
    """A string becomes brackets that span the same lines, and a comment becomes nothing."""
    return "" if match[0][0] == "#" else "(" + "\n" * match[0].count("\n") + ")"
