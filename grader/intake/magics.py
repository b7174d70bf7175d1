"""Turns a notebook cell into plain Python: the Python inside a magic stays, and the rest is skipped."""

import re
import textwrap

PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "python", "python3"})
TIMED = re.compile(r"%(?:timeit|time|prun) +(?:-[nrpls] ?\w+ +|-[oqtc] +)*(?=\S)")
ESCAPE = re.compile(
    r"(?P<indent>[ \t]*)(?P<target>[\w.]+(?:, *[\w.]+)* *= *)?(?P<magic>[%!?].*|[\w.]+\?\??) *"
)
TOKEN = re.compile(
    r"""(?s)\"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\\?\Z)|'''(?:\\.|[^\\])*?(?:'''|\\?\Z)"""
    r"""|"(?:\\.|[^\\"\n])*+"?|'(?:\\.|[^\\'\n])*+'?|#[^\n]*|\\\n|[][(){}\n]"""
)


def plain_python(cell: str) -> tuple[str, list[str]]:
    """Return the cell's Python, and the lines that were skipped."""
    cell = cell.lstrip("\n")
    while magic := re.match(r"\s*(%%(\w*).*)\n?", cell):
        if magic[2] not in PYTHON_CELL_MAGICS:
            return "", [magic[1]]
        cell = cell[magic.end() :]
    kept, skipped = [], []
    cell = textwrap.dedent(cell) if cell[:1] in " \t" else cell
    start = 0
    while start < len(cell):
        end = cell.find("\n", start) + 1 or len(cell)
        if escape := ESCAPE.fullmatch(cell[start:end].rstrip()):
            if timed := TIMED.match(escape["magic"]):
                kept.append(f"{escape['indent']}{escape['target'] or ''}{escape['magic'][timed.end() :]}\n")
            else:
                kept.append(
                    f"{escape['indent']}{'pass  ' if escape['indent'] else ''}# {escape[0].strip()}\n"
                )
                skipped.append(escape[0].strip())
        else:
            end = _end_of_statement(cell, start)
            kept.append(cell[start:end])
        start = end
    return "".join(kept), skipped


def _end_of_statement(cell: str, start: int) -> int:
    """Inside brackets or a string, a line that starts with % or ! is no magic."""
    depth = 0
    for token in TOKEN.finditer(cell, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(cell)
