"""The dealer, who plays by a fixed rule."""

from card import Card
from card_list import BLACKJACK, CardList

DEALER_STANDS = 17  # the lowest total at which the dealer takes no more cards


class Dealer:
    """The dealer in one game."""

    def __init__(self) -> None:
        """Make a dealer who has no cards yet."""
        # BEGIN SOLUTION dealer
        self._hand: CardList | None = None
        # END SOLUTION

    def getHand(self) -> CardList | None:
        """Return the hand, with the newest card first, or None before the first card."""
        # BEGIN SOLUTION dealer
        return self._hand
        # END SOLUTION

    def takeCard(self, card: Card, shown: bool = True) -> None:
        """Put the card at the front of the hand, face up unless `shown` is False."""
        # BEGIN SOLUTION dealer
        self._hand = CardList(card, shown, self._hand)
        # END SOLUTION

    def getPoints(self) -> int:
        """Return what the hand is worth, with its face-down cards. No cards are worth 0."""
        # BEGIN SOLUTION dealer
        if self._hand is None:
            return 0
        return self._hand.points()
        # END SOLUTION

    def busted(self) -> bool:
        """Return whether the hand is worth more than 21."""
        # BEGIN SOLUTION dealer
        return self.getPoints() > BLACKJACK
        # END SOLUTION

    def wantsCard(self) -> bool:
        """Return True on 16 points or fewer, and False on 17 or more."""
        # BEGIN SOLUTION dealer
        return self.getPoints() < DEALER_STANDS
        # END SOLUTION
