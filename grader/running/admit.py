"""Chooses which of a submission's files may stand beside the tests."""

import re
import sys
from functools import cache
from importlib.machinery import PathFinder

from grader.model.assignment import Assignment


def admit(assignment: Assignment, files: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """Return the listed files and the harmless helpers, and any reasons for a person to look."""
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
    review = [
        f"The submission imports its own {name}, but the tests have a helper of that name, which was used."
        for name, content in assignment.suite.items()
        if files.get(name, content) != content and _imported(_module(name), admitted)
    ]
    return admitted, review


def _module(name: str) -> str:
    return name.partition("/")[0].removesuffix(".py")


@cache
def _is_reserved(module: str) -> bool:
    """Say whether a file of this name would stand in for a library, or run without being imported."""
    if module in sys.stdlib_module_names or module in ("grader", "sitecustomize", "usercustomize"):
        return True
    spec = PathFinder.find_spec(module)
    return module.startswith("__") or bool(spec and spec.origin)


def _imported(module: str, files: dict[str, bytes]) -> bool:
    pattern = rf"^[ \t]*(from|import)[ \t]+{re.escape(module)}\b".encode()
    return any(re.search(pattern, content, re.MULTILINE) for content in files.values())
