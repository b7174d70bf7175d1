"""Tells which steps a student has not touched."""

import ast
from collections.abc import Iterable

from grader.model.assignment import Definition
from grader.running.worker.rewrite import Function, bound_by, has_docstring, statements_in, stub_step


def untouched_steps(
    outline: Iterable[Definition], starter: dict[str, ast.Module], handed_in: dict[str, ast.Module]
) -> tuple[str, ...]:
    """A file that was not handed in, or that does not parse, is not in `handed_in` and counts as touched."""
    untouched: dict[str, bool] = {}
    for item in outline:
        if any(untouched.get(step, True) for step in item.steps):
            same = item.file in handed_in and _same(item.name, starter[item.file], handed_in[item.file])
            for step in item.steps:
                untouched[step] = untouched.get(step, True) and same
    return tuple(step for step, same in untouched.items() if same)


def _same(name: str, starter: ast.Module, theirs: ast.Module) -> bool:
    given, written = _find(starter, name), _find(theirs, name)
    if len(given) != len(written):
        return False
    for old, new in zip(given, written, strict=True):
        if isinstance(old, Function) and not any(map(stub_step, statements_in(new))):
            return False
        if _shape(old) != _shape(new):
            return False
    return True


def _find(tree: ast.Module, name: str) -> list[ast.AST]:
    """Every statement that binds a qualified name: a second one replaces the starter's stub."""
    found: list[ast.AST] = [tree]
    for part in filter(None, name.split(".")):
        scopes = [scope for scope in found if isinstance(scope, ast.Module | ast.ClassDef)]
        found = [node for scope in scopes for node in scope.body if part in bound_by(node)]
    return found


def _shape(node: ast.AST) -> list[str]:
    """A function's code, or what a class or module holds apart from the insides of its definitions."""
    if not isinstance(node, Function | ast.ClassDef | ast.Module):
        return [ast.dump(node)]
    return [
        part.name
        if isinstance(part, Function | ast.ClassDef) and not isinstance(node, Function)
        else ast.dump(part)
        for part in node.body[has_docstring(node.body) :]
    ]
