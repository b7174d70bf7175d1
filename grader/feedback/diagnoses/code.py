"""The student's code, parsed and never run. Where it does not parse, every question gets no answer."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from grader.feedback.characters import shortened
from grader.feedback.example import Listing
from grader.model.evidence import Place, Problem

Node = TypeVar("Node", bound=ast.AST)
Located = ast.stmt | ast.expr

_MOST_CHARACTERS = 100_000
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_DEF = re.compile(r"\s*def\b")

# Python warns of doubtful code as it parses. `catch_warnings` would not do: pages are made in threads.
warnings.filterwarnings("ignore", module="<student>")


def parse(text: str) -> ast.Module | None:
    if len(text) > _MOST_CHARACTERS:
        return None
    try:
        return ast.parse(text, "<student>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def inside(*roots: ast.AST) -> Iterator[ast.AST]:
    """Yield these nodes and all in them, without entering a function or a class."""
    waiting = list(reversed(roots))
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*_SCOPES, ast.Name, ast.Constant)):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def name_of(node: ast.AST | None) -> str:
    return node.id if isinstance(node, ast.Name) else ""


def method_call(node: ast.AST | None) -> tuple[str, str]:
    """Split `items.sort(...)` into "items" and "sort". Anything else gives empty strings."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return name_of(node.func.value), node.func.attr
    return "", ""


def holds(node: Located, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


class Function:
    def __init__(
        self, node: ast.FunctionDef, name: str, owner: ast.ClassDef | None, file: str, lines: list[str]
    ):
        self.node = node
        self.name = name  # qualified
        self.owner = owner
        self.file = file
        self.parameters = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
        self.decorators = [name_of(decorator) for decorator in node.decorator_list]
        self._lines = lines

    @cached_property
    def _by_type(self) -> dict[type, list[ast.AST]]:
        found: dict[type, list[ast.AST]] = {}
        for node in inside(*self.node.body):
            found.setdefault(type(node), []).append(node)
        return found

    def all(self, kind: type[Node]) -> list[Node]:
        """Return the function's own nodes of one type, in the order in which they are written."""
        return self._by_type.get(kind, [])  # type: ignore[return-value]

    def stores(self, name: str) -> list[ast.Name]:
        return [node for node in self.all(ast.Name) if node.id == name and isinstance(node.ctx, ast.Store)]

    def reads(self, name: str) -> list[ast.Name]:
        """Unlike `all`, this looks into inner functions too."""
        return [node for node in self._names if node.id == name and isinstance(node.ctx, ast.Load)]

    @cached_property
    def _names(self) -> list[ast.Name]:
        return [node for node in ast.walk(self.node) if isinstance(node, ast.Name)]

    def assigned(self, name: str) -> list[ast.Assign]:
        return [node for node in self.all(ast.Assign) if name in map(name_of, node.targets)]

    def loops_around(self, line: int) -> list[ast.For | ast.While]:
        """Outermost first."""
        loops: list[ast.For | ast.While] = [*self.all(ast.For), *self.all(ast.While)]
        return sorted((loop for loop in loops if holds(loop, line)), key=lambda loop: loop.lineno)

    def is_own_call(self, node: ast.AST | None) -> bool:
        if self.owner:
            return method_call(node)[1] == self.node.name
        return isinstance(node, ast.Call) and name_of(node.func) == self.node.name

    def place(self, node: Located | None = None) -> Place:
        return Place(self.file, (node or self.node).lineno, self.name)

    def quote(self, node: Located) -> str:
        """Return code as the student wrote it, in backquotes."""
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        line = self._lines[node.lineno - 1].encode(errors="replace")  # columns count bytes
        text = line[node.col_offset : end].decode(errors="replace")
        return f"`{shortened(text if end else text + ' ...', 60)}`"


class Code:
    def __init__(self, listing: Listing, problems: Iterable[Problem]) -> None:
        self.listing = listing
        self._broken = [problem.place for problem in problems if problem.kind == "syntax"]

    @cached_property
    def modules(self) -> dict[str, ast.Module]:
        trees = {
            file: parse(_less_functions(lines, [place.line for place in self._broken if place.file == file]))
            for file, lines in self.listing.files.items()
        }
        return {file: tree for file, tree in trees.items() if tree}

    @cached_property
    def functions(self) -> list[Function]:
        """Outer functions come before those inside them."""
        return [
            Function(node, name, owner, file, self.listing.files[file])
            for file, tree in self.modules.items()
            for node, name, owner in _definitions(tree.body, "", None)
        ]

    def named(self, name: str) -> Function | None:
        """Of two functions with one name, as notebooks often have, the later one is the one that runs."""
        found = [function for function in self.functions if function.name == name]
        return found[-1] if len({function.file for function in found}) == 1 else None

    def around(self, place: Place) -> Function | None:
        found = (each for each in reversed(self.functions) if each.file == place.file)
        return next((function for function in found if holds(function.node, place.line)), None)


def _definitions(
    body: list[ast.stmt], prefix: str, owner: ast.ClassDef | None
) -> Iterator[tuple[ast.FunctionDef, str, ast.ClassDef | None]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield node, prefix + node.name, owner
            yield from _definitions(node.body, f"{prefix}{node.name}.<locals>.", None)
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.", node)
        else:
            yield from _definitions([*getattr(node, "body", ()), *getattr(node, "orelse", ())], prefix, owner)


def _less_functions(lines: list[str], broken: list[int]) -> str:
    """Blank the function around each broken line, so that the others parse and keep their line numbers."""
    lines = list(lines)
    for number in broken:
        start = next((at for at in reversed(range(min(number, len(lines)))) if _DEF.match(lines[at])), None)
        if start is None:
            continue
        margin = _margin(lines[start])
        end = max(number, start + 1)
        while end < len(lines) and (not lines[end].strip() or len(_margin(lines[end])) > len(margin)):
            end += 1
        lines[start:end] = [f"{margin}def _(): pass", *[""] * (end - start - 1)]
    return "\n".join(lines)


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
