"""Gives a step's hints, one more each time."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.check.folder import Checker
from grader.course.kit import read_kit
from grader.model.errors import GraderError, did_you_mean

SEEN = ".grader/hints-seen.json"


class Hints(NamedTuple):
    step: str
    shown: tuple[str, ...]
    total: int


def next_hint(folder: Path, step: str | None) -> Hints | None:
    """With no `step`, take the first that does not pass. Return None when they all do."""
    steps = read_kit(folder).assignment.settings.steps
    if not step:
        with Checker(folder) as checker:
            results = checker.check().steps
        step = (
            next((item.id for item in results if item.state != "passed"), None)
            if results
            else next(iter(steps), "")
        )
        if step is None:
            return None
    if step not in steps:
        remedy = did_you_mean(step, steps) or f"The steps are: {', '.join(steps) or 'none'}."
        raise GraderError(step or folder, "there is no such step.", remedy)
    seen: dict[str, int] = {}
    with suppress(FileNotFoundError, msgspec.DecodeError):
        seen = msgspec.json.decode((folder / SEEN).read_bytes(), type=dict[str, int])
    hints = steps[step].hints
    seen[step] = min(max(seen.get(step, 0), 0) + 1, len(hints))
    (folder / SEEN).write_bytes(msgspec.json.encode(seen))
    return Hints(step, hints[: seen[step]], len(hints))
