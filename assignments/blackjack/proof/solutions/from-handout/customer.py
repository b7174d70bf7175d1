"""The customer, whose choices are made by the person playing."""

from collections.abc import Callable

from card import Card
from card_list import BLACKJACK, CardList

QUESTION = "Hit or stand? "


class Customer:
    """The customer in one game."""

    def __init__(self, name: str, ask: Callable[[str], str]) -> None:
        """Make a customer who has no cards yet. Like input, `ask` takes a question and returns the answer."""
        self._who, self._prompt, self._top = name, ask, None

    def getName(self) -> str:
        """Return the customer's name."""
        return self._who

    def getHand(self) -> CardList | None:
        """Return the hand, with the newest card first, or None before the first card."""
        return self._top

    def takeCard(self, card: Card, shown: bool = True) -> None:
        """Put the card at the front of the hand, face up unless `shown` is False."""
        self._top = CardList(card, shown, self._top)

    def getPoints(self) -> int:
        """Return what the hand is worth, with its face-down cards. No cards are worth 0."""
        return self._top.points() if self._top else 0

    def busted(self) -> bool:
        """Return whether the hand is worth more than 21."""
        return self.getPoints() > BLACKJACK

    def wantsCard(self) -> bool:
        """Ask until the answer is "h" or "hit" (return True), or "s" or "stand" (return False).

        Capital letters, and spaces around the answer, make no difference.
        """
        choice = {"h": True, "hit": True, "s": False, "stand": False}.get(
            self._prompt(f"{self._who}, you have {self.getPoints()}. {QUESTION}").strip().casefold()
        )
        return self.wantsCard() if choice is None else choice
