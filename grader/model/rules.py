"""The course's rules and the parts that a person marks: `[rules]` and `[rubric]` in assignment.toml."""

from msgspec import Struct


class Rules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    refuse_zips: bool = False


class RubricItem(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    title: str
    points: float
    file: str = ""  # the written answers that the marker reads
