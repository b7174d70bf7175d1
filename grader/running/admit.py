"""Chooses which of a submission's files may stand beside the tests."""

import re
import sys
from functools import cache
from importlib.machinery import PathFinder

from grader.model.assignment import Assignment, is_public


def admit(assignment: Assignment, files: dict[str, bytes]) -> dict[str, bytes]:
    """Return the listed files and the harmless helpers."""
    listed = assignment.settings.files
    admitted = {name: files[name] for name in listed if name in files}
    taken = {_module(name).casefold() for name in (*assignment.suite, *assignment.provided)}
    taken -= {_module(name).casefold() for name in listed}
    seen = {name.casefold() for name in (*listed, *assignment.suite, *assignment.provided)}
    for name, content in files.items():
        module = _module(name)
        if (
            name.endswith(".py")
            and all(part.isidentifier() for part in name.removesuffix(".py").split("/"))
            and name.rpartition("/")[2].casefold() != "conftest.py"
            and name.casefold() not in seen
            and module.casefold() not in taken
            and not _is_reserved(module)
        ):
            admitted[name] = content
            seen.add(name.casefold())
    return admitted


def secret_modules(assignment: Assignment) -> tuple[str, ...]:
    """The suite's helpers that neither the solution nor a public test uses. One may well be a reference."""
    helpers = {name: content for name, content in assignment.suite.items() if name.endswith(".py")}
    users = [*assignment.provided.values(), *(text.encode() for text in assignment.solution.values())]
    users += [helpers.pop(name) for name in list(helpers) if is_public(name)]
    while users:
        user = users.pop()
        users += [helpers.pop(name) for name in list(helpers) if _imports(user, _module(name))]
    own = {_module(name) for name in (*assignment.solution, *assignment.provided)}
    return tuple(sorted({_module(name) for name in helpers} - own)) if assignment.solution else ()


def _module(name: str) -> str:
    return name.partition("/")[0].removesuffix(".py")


@cache
def _is_reserved(module: str) -> bool:
    """Say whether a file of this name would stand in for a library, or run without being imported."""
    if module in sys.stdlib_module_names or module in ("grader", "sitecustomize", "usercustomize"):
        return True
    spec = PathFinder.find_spec(module)
    return module.startswith("__") or bool(spec and spec.origin)


def _imports(source: bytes, module: str) -> bool:
    pattern = rf"^[ \t]*(from|import)[ \t][^#\n]*\b{re.escape(module)}\b"
    return bool(re.search(pattern, source.decode(errors="replace"), re.MULTILINE))
