"""Finds the fences in a solution, cuts them out, and outlines what the solution defines."""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.model.assignment import Definition
from grader.model.errors import GraderError

MARKER = re.compile(r"#+\s*(BEGIN|END)[\s_-]+SOLUTION\b[\s:]*(.*)", re.IGNORECASE)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Fence:
    step: str
    first: int  # the line of BEGIN
    last: int  # the line of END

    def holds(self, line: int) -> bool:
        return self.first < line < self.last


def find_fences(source: str, place: str) -> list[Fence]:
    """`source` is valid Python, and `place` names it in errors."""
    fences: list[Fence] = []
    opened: tuple[str, int] | None = None
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        marker = MARKER.match(token.string) if token.type == tokenize.COMMENT else None
        if not marker:
            continue
        line, step = token.start[0], marker[2].strip()
        here = f"{place}:{line}"
        if token.line[: token.start[1]].strip():
            raise GraderError(here, "this fence shares its line with code.", "Give it a line of its own.")
        if marker[1].upper() == "END":
            if not opened:
                raise GraderError(here, "END SOLUTION closes nothing.", "Add # BEGIN SOLUTION <step> above.")
            fences.append(Fence(*opened, line))
            opened = None
        elif opened:
            raise GraderError(here, f"the fence of line {opened[1]} is still open.", "Add # END SOLUTION.")
        elif not step:
            raise GraderError(here, "this fence names no step.", "Write # BEGIN SOLUTION <step>.")
        else:
            opened = (step, line)
    if opened:
        raise GraderError(f"{place}:{opened[1]}", "this fence is never closed.", "Add # END SOLUTION.")
    return fences


def blank(source: str, place: str, steps: Collection[str] | None = None) -> str:
    """Return `source` with stubs in place of the fences of `steps`, or of all fences."""
    fences = [fence for fence in find_fences(source, place) if steps is None or fence.step in steps]
    lines, tree = source.split("\n"), ast.parse(source)
    for fence in reversed(fences):
        ancestors, siblings, first = _locate(tree, fence, place)
        indent = lines[first.lineno - 1][: first.col_offset]
        if any(isinstance(node, FUNCTIONS) for node in ancestors):
            stub = [f'raise NotImplementedError("{fence.step}")']
        else:
            stub = [f"# TODO: write the code of step {fence.step} here."]
            if ancestors and all(any(other.holds(node.lineno) for other in fences) for node in siblings):
                stub.append("pass")
        lines[fence.first - 1 : fence.last] = [indent + line for line in stub]
    blanked = "\n".join(lines)
    try:
        ast.parse(blanked)
    except SyntaxError as error:
        problem = f"without its fenced code this file is not valid Python ({error.msg})."
        raise GraderError(place, problem, "Put each fence around whole statements of one block.") from None
    return blanked


def _locate(tree: ast.Module, fence: Fence, place: str) -> tuple[list[ast.AST], list[ast.stmt], ast.stmt]:
    """Return the fence's first statement, after the statements around it and those of its block."""
    for ancestors, block in _blocks(tree, []):
        for node in block:
            if fence.holds(node.lineno):
                return ancestors, block, node
    remedy = "Put it around one or more whole statements."
    raise GraderError(f"{place}:{fence.first}", "this fence holds no statement.", remedy)


def _blocks(node: ast.AST, ancestors: list[ast.AST]) -> Iterator[tuple[list[ast.AST], list[ast.stmt]]]:
    """Yield every block of statements, outer ones first."""
    for _, field in ast.iter_fields(node):
        if isinstance(field, list) and field and isinstance(field[0], ast.stmt):
            yield ancestors, field
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _blocks(child, [*ancestors, child])


def outline(file: str, source: str, place: str) -> list[Definition]:
    tree = ast.parse(source)
    steps: dict[ast.AST, list[str]] = {}
    for fence in find_fences(source, place):
        ancestors = _locate(tree, fence, place)[0]
        functions = [node for node in ancestors if isinstance(node, FUNCTIONS)]
        classes = [node for node in ancestors if isinstance(node, ast.ClassDef)]
        owner = functions[0] if functions else classes[-1] if classes else tree
        inside = [node for node in ast.walk(owner) if isinstance(node, ast.stmt) and fence.holds(node.lineno)]
        for node in (owner, *inside):
            steps.setdefault(node, []).append(fence.step)

    def of(node: ast.AST) -> tuple[str, ...]:
        return tuple(dict.fromkeys(steps.get(node, ())))

    def members(scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[Definition]:
        for node in scope.body:
            if isinstance(node, FUNCTIONS):
                parameters = tuple(argument.arg for argument in node.args.posonlyargs + node.args.args)
                yield Definition(file, prefix + node.name, "function", of(node), parameters)
            elif isinstance(node, ast.ClassDef):
                yield Definition(file, prefix + node.name, "class", of(node))
                yield from members(node, f"{prefix}{node.name}.")
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        yield Definition(file, prefix + target.id, "variable", of(node))

    return [Definition(file, "", "module", of(tree)), *members(tree, "")]
