"""Which ways control can go through a block of statements."""

import ast
from collections.abc import Iterator

from grader.feedback.diagnoses.code import inside, method_call


def can_finish(body: list[ast.stmt]) -> bool:
    """Say whether control can run off the end of a block."""
    return all(map(_can_pass, body))


def jumps(loop: ast.For | ast.While, kind: type[ast.Break | ast.Continue]) -> bool:
    """Say whether a loop has a `break` or a `continue` of its own."""
    nodes = list(inside(*loop.body))
    inner = {node for each in nodes if isinstance(each, ast.For | ast.While) for node in inside(*each.body)}
    return any(isinstance(node, kind) and node not in inner for node in nodes)


def last_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield each statement that can be the last of a block to run."""
    for last in [statement for statement in body if not isinstance(statement, ast.Pass)][-1:]:
        if isinstance(last, ast.If):
            yield from last_statements(last.body)
            yield from last_statements(last.orelse)
        else:
            yield last


def changes(loop: ast.For | ast.While, name: str, methods: tuple[str, ...]) -> ast.Call | None:
    """Find where a loop calls one of these methods on `name` and then can go round again."""
    for node in inside(loop):
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list) and (can_finish(block) or isinstance(block[-1], ast.Continue)):
                simple = (statement for statement in block if not hasattr(statement, "body"))
                for call in inside(*simple):
                    owner, method = method_call(call)
                    if isinstance(call, ast.Call) and name and owner == name and method in methods:
                        return call
    return None


def _can_pass(statement: ast.stmt) -> bool:
    match statement:
        case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
            return False
        case ast.If():
            return can_finish(statement.body) or can_finish(statement.orelse)
        case ast.While(test=ast.Constant(value=forever)) if forever:
            return jumps(statement, ast.Break)
        case ast.For() | ast.While():
            return can_finish(statement.orelse) or jumps(statement, ast.Break)
        case ast.With():
            return can_finish(statement.body)
        case ast.Try():
            blocks = [statement.body + statement.orelse, *(handler.body for handler in statement.handlers)]
            return any(map(can_finish, blocks)) and can_finish(statement.finalbody)
    return True
