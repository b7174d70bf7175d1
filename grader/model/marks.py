"""What a person has entered about one student."""

from datetime import datetime, timedelta

from msgspec import Struct


class Marks(Struct, frozen=True):
    """A row of the marks sheet. A blank cell is None or absent, never 0."""

    items: dict[str, float] = {}  # by rubric id; a deduction is negative
    override: float | None = None  # the final score, whatever the tests and the rules say
    comment: str = ""
    reviewed: bool = False  # a person has looked, and the score stands
    submitted: datetime | None = None
    extension: datetime | timedelta | None = None
    unfreeze: bool = False
