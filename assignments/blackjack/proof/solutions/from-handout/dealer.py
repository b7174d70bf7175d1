"""The dealer, who plays by a fixed rule."""

from card import Card
from card_list import BLACKJACK, CardList

DEALER_STANDS = 17  # the lowest total at which the dealer takes no more cards


class Dealer:
    """The dealer in one game."""

    def __init__(self) -> None:
        """Make a dealer who has no cards yet."""
        self._top = None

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
        """Return True on 16 points or fewer, and False on 17 or more."""
        return self.getPoints() < DEALER_STANDS
