"""What one student handed in."""

from datetime import datetime

from msgspec import Struct


class Receipt(Struct, frozen=True, omit_defaults=True):
    """All that is known of a submission apart from its code. None of it changes how the code runs."""

    student: str
    name: str = ""
    submitted: datetime | None = None
    notes: tuple[str, ...] = ()  # sentences for the student, such as which file was used
    review: tuple[str, ...] = ()  # why a person should look
    unusable: str = ""  # why nothing can be graded; the status is then `missing`


class Submission(Struct, frozen=True):
    """`files` holds the listed files under their listed names, and the student's own `.py` helpers.

    The bytes of a `.py` file are ones that Python can decode. A listed file that was not handed in is absent.
    """

    receipt: Receipt
    files: dict[str, bytes]
