"""A function that works in general, and whose wrong answers all come from one kind of input."""

import ast
from typing import NamedTuple

from grader.feedback.diagnoses.case import Case, Rule
from grader.feedback.diagnoses.code import Function, name_of
from grader.model.result import Advice

_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class Edge(NamedTuple):
    cause: str
    when: str
    remedy: str


def empty_of_the_other_kind(case: Case) -> Advice | None:
    """`items == ()` was meant to catch the empty case, and the argument is `[]`; or the other way round."""
    function = case.called
    if not function or not (case.direct or case.running is function):
        return None
    for name, value in case.arguments.items():
        if value not in ([], ()) or function.stores(name):
            continue
        tests = [
            node
            for node in function.all(ast.Compare)
            if name_of(node.left) == name
            and isinstance(node.ops[0], ast.Eq)
            and _is_empty(node.comparators[0])
        ]
        same = ast.List if isinstance(value, list) else ast.Tuple
        if not tests or any(isinstance(node.comparators[0], same) for node in tests):
            continue
        if not case.place or case.place.line >= tests[0].lineno:
            return Advice(
                "Empty list and empty tuple mixed up",
                f"{function.quote(tests[0])} at {case.line_of(function, tests[0])} is false when `{name}` is "
                f"`{value}`: a list never equals a tuple. `len({name}) == 0` is true of both.",
                function.place(tests[0]),
            )
    return None


def one_kind_of_input(case: Case) -> Advice | None:
    function = case.called
    if not (function and case.step_has_passes and case.direct and (edge := _edge(case, function))):
        return None
    # A function that also fails on ordinary input has a wider fault.
    if not all(_edge(peer, function) for peer in case.peers if peer.called is function):
        return None
    text = f"`{function.node.name}` gives the wrong answer here, where {edge.when}. {edge.remedy}"
    return Advice(edge.cause, text, function.place())


def _edge(case: Case, function: Function) -> Edge | None:
    arguments = case.arguments.items()
    collections = [(name, value) for name, value in arguments if isinstance(value, list | tuple)]
    singles = [(name, value) for name, value in arguments if type(value) in (int, float, str)]
    if len(collections) != 1:
        return None
    whole, items = collections[0]
    if not items:
        return Edge("Empty input not handled", f"`{whole}` is empty", "Decide what it should return then.")
    if len(singles) != 1:
        return None
    name, value = singles[0]
    sides = [
        node for node in function.all(ast.Compare) if name in map(name_of, (node.left, *node.comparators))
    ]
    ordered = any(isinstance(sign, _ORDER) for node in sides for sign in node.ops)
    if ordered and isinstance(value, int | float) and all(isinstance(item, int | float) for item in items):
        if value in items:
            remedy = "Follow your comparisons for two equal values: `<` and `<=` differ only there."
            return Edge("Equal values not handled", f"`{name}` equals an item of `{whole}`", remedy)
        if value > max(items) or value < min(items):
            when = f"`{name}` is {'larger' if value > max(items) else 'smaller'} than every item of `{whole}`"
            return Edge("Value beyond the ends not handled", when, "Follow your code by hand for this case.")
    if sides and not ordered and repr(value) not in repr(items):
        remedy = "Follow your code by hand for the case in which nothing matches."
        return Edge("No match not handled", f"`{name}` is nowhere in `{whole}`", remedy)
    return None


def _is_empty(node: ast.expr) -> bool:
    return isinstance(node, ast.List | ast.Tuple) and not node.elts


RULES: tuple[Rule, ...] = (one_kind_of_input,)
