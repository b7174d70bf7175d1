"""Does once in the worker what every fork would otherwise do for the first time."""

from grader.running.messages import Setup


def warm_up(setup: Setup) -> None:
    import difflib  # noqa: F401
