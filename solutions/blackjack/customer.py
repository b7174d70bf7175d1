"""The customer, whose choices are made by the person playing."""

from collections.abc import Callable

from card import Card
from card_list import BLACKJACK, CardList

QUESTION = "Hit or stand? "


class Customer:
    """The customer in one game."""

    def __init__(self, name: str, ask: Callable[[str], str]) -> None:
        """Make a customer who has no cards yet. Like input, `ask` takes a question and returns the answer."""
        # BEGIN SOLUTION customer
        self._name = name
        self._ask = ask
        self._hand: CardList | None = None
        # END SOLUTION

    def getName(self) -> str:
        """Return the customer's name."""
        # BEGIN SOLUTION customer
        return self._name
        # END SOLUTION

    def getHand(self) -> CardList | None:
        """Return the hand, with the newest card first, or None before the first card."""
        # BEGIN SOLUTION customer
        return self._hand
        # END SOLUTION

    def takeCard(self, card: Card, shown: bool = True) -> None:
        """Put the card at the front of the hand, face up unless `shown` is False."""
        # BEGIN SOLUTION customer
        self._hand = CardList(card, shown, self._hand)
        # END SOLUTION

    def getPoints(self) -> int:
        """Return what the hand is worth, with its face-down cards. No cards are worth 0."""
        # BEGIN SOLUTION customer
        if self._hand is None:
            return 0
        return self._hand.points()
        # END SOLUTION

    def busted(self) -> bool:
        """Return whether the hand is worth more than 21."""
        # BEGIN SOLUTION customer
        return self.getPoints() > BLACKJACK
        # END SOLUTION

    def wantsCard(self) -> bool:
        """Ask until the answer is "h" or "hit" (return True), or "s" or "stand" (return False).

        Capital letters, and spaces around the answer, make no difference.
        """
        # BEGIN SOLUTION customer
        while True:
            answer = self._ask(QUESTION).strip().lower()
            if answer in ["h", "hit"]:
                return True
            if answer in ["s", "stand"]:
                return False
        # END SOLUTION
