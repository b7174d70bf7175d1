"""What a person has entered about one student."""

from datetime import datetime, timedelta

from msgspec import Struct


class Marks(Struct, frozen=True, omit_defaults=True):
    """A row of the marks sheet. A blank cell is None or absent, never 0."""

    items: dict[str, float] = {}  # by rubric id; a deduction is negative
    override: float | None = None  # the final score, whatever the tests and the rules say
    comment: str = ""
    reviewed: bool = False  # a person has looked, and the score stands
    submitted: datetime | None = None
    extension: datetime | None = None  # the student's own deadline
    extra_time: timedelta | None = None  # or how far it is after everybody's
    unfreeze: bool = False
    gradebook_id: str = ""  # for a student whose row of the gradebook cannot be found otherwise

    @property
    def judges_the_work(self) -> bool:
        return bool(self.items) or self.override is not None or self.reviewed or bool(self.comment)
