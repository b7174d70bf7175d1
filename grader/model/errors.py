"""The one error type for bad input from an author, an instructor or the command line."""

from collections.abc import Iterable
from difflib import get_close_matches


class GraderError(Exception):
    """Names the place, the problem and the remedy. The command line prints it and exits with 2."""

    def __init__(self, place: object, problem: str, remedy: str = "") -> None:
        super().__init__(str(place), problem, remedy)

    def __str__(self) -> str:
        return "{}: {} {}".format(*self.args).strip()


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the closest choice, or "" when none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1)
    return f'Did you mean "{by_folded[close[0]]}"?' if close else ""
