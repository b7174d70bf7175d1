"""The one error type for bad input from an author, an instructor or the command line."""

from collections.abc import Iterable, Sequence


class GraderError(Exception):
    """Names the place, the problem and the remedy. The command line prints it and exits with 2."""

    def __init__(self, place: object, problem: str, remedy: str = "") -> None:
        super().__init__(str(place), problem, remedy)

    def __str__(self) -> str:
        return "{}: {} {}".format(*self.args).strip()


def closest(word: str, choices: Iterable[str]) -> str:
    """Return the choice that `word` is likely a misspelling of, or ""."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[close[0]] if close else ""


def some(names: Sequence[str], most: int = 10) -> str:
    """List the first few names for a message, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the closest choice, or "" when none is close."""
    return f'Did you mean "{close}"?' if (close := closest(word, choices)) else ""
