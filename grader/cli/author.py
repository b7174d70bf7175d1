"""An author's commands."""

from argparse import ArgumentParser, Namespace

from grader.cli.arguments import Commands, add_assignment, add_command


def add_commands(commands: "Commands[ArgumentParser]") -> None:
    add_assignment(add_command(commands, "build", build))


def build(options: Namespace) -> None:
    """generate an assignment's starter from its solution"""
    from grader.course.load import load_assignment
    from grader.verify.build import build

    print(f"Wrote {build(load_assignment(options.assignment))}")
