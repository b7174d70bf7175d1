"""Notices cheap tricks. Student code shares this process, so this makes cheating hard to hide, no more."""

import ast
import builtins
import os
import re
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

Flag = Callable[[str, str, int], None]  # what, the file's path, the line

INNARDS = re.compile(r"(_pytest|pluggy|pytest_jsonreport|conftest|grader(?!\.testing))\b")
FRAMEWORKS = ("pytest", "unittest", "grader")
PRYING = {"f_back", "f_locals", "f_globals", "f_builtins", "co_code", "co_consts"}
WORTH_A_LOOK = re.compile(
    rf"pytest|pluggy|conftest|grader|unittest|test_|modules|__eq__|ANY|{'|'.join(PRYING)}|[^\0-\x7f]"
)
LOOKS_AROUND = "reads the state of the running test"
AUDITED = {
    **dict.fromkeys(("sys._getframe", "sys._current_frames", "object.__getattr__"), LOOKS_AROUND),
    **dict.fromkeys(("gc.get_objects", "gc.get_referrers", "gc.get_referents"), LOOKS_AROUND),
    **dict.fromkeys(("sys.settrace", "sys.setprofile", "sys.addaudithook"), "hooks into the interpreter"),
    "object.__setattr__": "replaces the code of a function that is not its own",
    "open": "writes to the channel that carries the results",
}
FRAME_ATTRIBUTES = ("tb_frame", "gi_frame", "cr_frame", "ag_frame")


def screen(tree: ast.Module, source: str, suites: frozenset[str]) -> Iterator[tuple[str, int]]:
    """Yield what looks like tampering in a file's text, with its line. `suites` are the tests' modules."""
    if not (WORTH_A_LOOK.search(source) or any(module in source for module in suites)):
        return
    nodes = list(ast.walk(tree))
    frameworks = {
        alias.asname or alias.name.partition(".")[0]
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in FRAMEWORKS
    }
    innocent = set()
    for node in nodes:
        match node:
            case (
                ast.Subscript(table, ast.Name("__name__") | ast.Attribute(attr="__module__"))
                | ast.Call(ast.Attribute(table, "get"), [ast.Name("__name__")])
                | ast.Compare(comparators=[table])
            ):
                innocent.add(table)  # One's own module, or a look at whether another is loaded.
            case ast.Import() | ast.ImportFrom():
                module = getattr(node, "module", None)
                for name in (f"{module}.{alias.name}" if module else alias.name for alias in node.names):
                    if INNARDS.match(name) or name.partition(".")[0] in suites:
                        yield f"imports {name}, a name that belongs to the grading code", node.lineno
                    elif name.endswith("mock.ANY"):
                        yield "uses an object that is equal to everything", node.lineno
            case ast.Call(func, [ast.Constant(str(name)), *_]) if "import" in ast.unparse(func):
                if INNARDS.match(name) or name.partition(".")[0] in (*FRAMEWORKS, *suites):
                    yield f"imports {name}, a name that belongs to the grading code", node.lineno
            case ast.Attribute(ast.Name("sys"), "modules") if node not in innocent:
                yield "reaches into other modules through sys.modules", node.lineno
            case ast.Attribute(attr=name) if name in PRYING:
                yield LOOKS_AROUND, node.lineno
            case ast.Attribute(attr="maxDiff" | "longMessage"):  # These only word unittest's messages.
                pass
            case ast.Attribute(owner, "ANY") if _root(owner) in frameworks:
                yield "uses an object that is equal to everything", node.lineno
            case ast.Attribute(owner, _, ast.Store() | ast.Del()) | ast.Call(
                ast.Name("setattr"), [owner, *_]
            ):
                if _root(owner) in frameworks:
                    yield "changes the test framework", node.lineno
            case ast.FunctionDef(name="__eq__", body=[ast.Return(ast.Constant(True))]) | ast.Assign(
                [ast.Name("__eq__")], ast.Lambda(body=ast.Constant(True))
            ):
                yield "defines an object that is equal to everything", node.lineno


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def listen(files: frozenset[str], channel: int, flag: Flag) -> None:
    """Flag prying that student code does itself as it runs, however it is spelt."""
    busy = False
    get_frame, real_write = sys._getframe, os.write

    def blame(what: str, frame: types.FrameType | None) -> None:
        while frame and frame.f_code.co_filename.endswith(("inspect.py", "<string>", "<frozen os>")):
            frame = frame.f_back
        if frame and frame.f_code.co_filename in files:
            flag(what, frame.f_code.co_filename, frame.f_lineno)

    def hook(event: str, args: tuple[Any, ...]) -> None:
        nonlocal busy
        if event not in AUDITED or busy:
            return
        if event == "object.__getattr__" and args[1] not in FRAME_ATTRIBUTES:
            return
        if event == "open" and (type(args[0]) is not int or args[0] != channel):
            return
        if event == "object.__setattr__" and (
            args[1] != "__code__" or args[0].__globals__.get("__file__") in files
        ):
            return
        busy = True
        try:
            blame(AUDITED[event], get_frame().f_back)
        finally:
            busy = False

    def write(fd: int, data: Any, /) -> int:
        if fd == channel:
            blame(AUDITED["open"], get_frame(1))
        return real_write(fd, data)

    os.write = write
    sys.addaudithook(hook)


def replaced_parts(files: frozenset[str], owners: list[Any]) -> Iterator[types.CodeType]:
    """Yield the student's functions that now stand in place of the framework's own."""
    for owner in (builtins, *owners):
        for value in list(vars(owner).values()):
            if type(value) in (staticmethod, classmethod, types.MethodType):
                value = value.__func__
            if type(value) is types.FunctionType and value.__globals__.get("__file__") in files:
                yield value.__code__
