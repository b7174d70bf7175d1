"""A student's commands."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from grader.cli.arguments import Commands, add_assignment, add_command


def add_commands(commands: "Commands[ArgumentParser]") -> None:
    add_command(commands, "list", list_assignments)

    parser = add_command(commands, "start", start)
    add_assignment(parser)
    parser.add_argument("folder", metavar="DIR", nargs="?", type=Path, help="default: the assignment's name")

    parser = add_command(commands, "check", check)
    parser.add_argument("folder", metavar="DIR", nargs="?", type=Path, default=Path(), help="default: here")
    parser.add_argument("--assignment", help="run all of this assignment's tests, hidden ones too")
    parser.add_argument("--step", help="show one step only")
    parser.add_argument("--all", action="store_true", help="explain every failed check, not only the next")
    parser.add_argument("--watch", action="store_true", help="check again each time a file is saved")

    parser = add_command(commands, "hint", hint)
    parser.add_argument("step", metavar="STEP", nargs="?", help="default: the first that does not pass")


def list_assignments(_: Namespace) -> None:
    """list the assignments of the current course, and the bundled ones"""
    from grader.course.load import SETTINGS, known_assignments
    from grader.course.settings import read_settings
    from grader.feedback.characters import harmless
    from grader.model.errors import GraderError

    known = known_assignments()
    for name, folder in known.items():
        try:
            title = read_settings(folder / SETTINGS).title
        except GraderError as error:
            title = f"({error})"
        print(harmless(f"{name:<{max(map(len, known))}}  {title}"))


def start(options: Namespace) -> None:
    """write an assignment's starter into a folder"""
    from grader.check.start import start

    folder = start(options.assignment, options.folder)
    print(f"The starter is in {folder}. Go there, read README.md, and run `grader check` as you work.")


def check(options: Namespace) -> int:
    """run the checks on your work, and say what to do next"""
    from grader.check.folder import Checker, all_pass

    with Checker(options.folder, options.assignment) as checker:
        from grader.feedback.terminal import render

        if options.watch:
            with suppress(KeyboardInterrupt):
                for result in checker.watch(options.step):
                    clear = "\x1b[2J\x1b[H" if _use_colour() else "\n"
                    print(clear + render(result, options.step, _use_colour(), options.all))
                    print("\nWatching: save a file to check again, or press Ctrl-C to stop.", flush=True)
            return 0
        result = checker.check(options.step)
    print(render(result, options.step, _use_colour(), options.all))
    return 2 if result.status == "error" else 0 if all_pass(result) else 1


def hint(options: Namespace) -> None:
    """show one more hint for a step"""
    from grader.check.hint import next_hint

    if not (hints := next_hint(Path(), options.step)):
        print("Every check passes. For a step's hints all the same, run `grader hint STEP`.")
        return
    print(f"Step {hints.step}" + ("" if hints.total else " has no hints. Its part of README.md may help."))
    for number, text in enumerate(hints.shown, 1):
        print(f"\nHint {number} of {hints.total}: {text.strip()}")
    if len(hints.shown) < hints.total:
        print(f"\nStill stuck? Run `grader hint {hints.step}` for the next one.")


def _use_colour() -> bool:
    understood = sys.platform != "win32" or "WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ
    return sys.stdout.isatty() and understood and not os.environ.get("NO_COLOR")
