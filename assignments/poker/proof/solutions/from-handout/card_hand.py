"""A poker hand, and what it is worth."""

from __future__ import annotations

from collections import Counter
from itertools import islice, pairwise

from card import Card
from deck_of_cards import DeckOfCards

HAND_SIZE = 5

# The ranks of hands, from the weakest to the strongest. Each is also a position in HAND_NAMES.
HIGH_CARD = 0
PAIR = 1
TWO_PAIRS = 2
THREE_OF_A_KIND = 3
STRAIGHT = 4
FLUSH = 5
FULL_HOUSE = 6
FOUR_OF_A_KIND = 7
STRAIGHT_FLUSH = 8

HAND_NAMES = [
    "High card",
    "Pair",
    "Two pairs",
    "Three of a kind",
    "Straight",
    "Flush",
    "Full house",
    "Four of a kind",
    "Straight flush",
]

LOW_STRAIGHT = [14, 5, 4, 3, 2]  # the values of the one straight in which an ace is low


class CardHand:
    """Five different cards. No method changes them or their order."""

    def __init__(self, cards: list[Card]) -> None:
        """Keep a copy of the list in the field _cards. Raise ValueError unless it has five cards."""
        self._cards = [*cards]
        if len(self._cards) != HAND_SIZE:
            raise ValueError("five cards, please")
        self._tally = Counter(card.getValue() for card in cards)

    def getCard(self, index: int) -> Card:
        """Return the card at this position, from 0 to 4, in the order that the cards were given."""
        return self._cards[index]

    def getValues(self) -> list[int]:
        """Return a new list of the five values, with the highest first."""
        return sorted(self._tally.elements(), reverse=True)

    def toString(self) -> str:
        """Return the names of the cards in their order, with ", " between them."""
        return ", ".join(map(str, self._cards))

    @staticmethod
    def fromDeck(deck: DeckOfCards) -> CardHand:
        """Return a hand of the deck's next five cards. Raise ValueError if the deck runs out."""
        return CardHand(list(islice(iter(deck.dealCard, None), HAND_SIZE)))

    def checkPairs(self) -> int:
        """Return FOUR_OF_A_KIND, FULL_HOUSE, THREE_OF_A_KIND, TWO_PAIRS, PAIR or HIGH_CARD."""
        match sorted(self._tally.values(), reverse=True):
            case [4, *_]:
                return FOUR_OF_A_KIND
            case [3, 2]:
                return FULL_HOUSE
            case [3, *_]:
                return THREE_OF_A_KIND
            case [2, 2, _]:
                return TWO_PAIRS
            case [2, *_]:
                return PAIR
        return HIGH_CARD

    def checkFlush(self) -> bool:
        """Return whether all five cards have the same suit."""
        return len({card.getSuit() for card in self._cards}) == 1

    def checkStraight(self) -> bool:
        """Return whether the five values form a run. An ace is high or low, but never in the middle."""
        return all(high - low == 1 for high, low in pairwise(self.getTieBreakers()))

    def getHandRank(self) -> int:
        """Return the highest rank that fits the hand, from HIGH_CARD to STRAIGHT_FLUSH."""
        straight, flush = self.checkStraight(), self.checkFlush()
        fits = {STRAIGHT: straight, FLUSH: flush, STRAIGHT_FLUSH: straight and flush, self.checkPairs(): True}
        return max(rank for rank, fit in fits.items() if fit)

    def getHand(self) -> str:
        """Return the name of the hand's rank, such as "Full house"."""
        return HAND_NAMES[self.getHandRank()]

    def getTieBreakers(self) -> list[int]:
        """Return the five values in the order in which they break a tie.

        Larger groups come first, and among groups of one size, higher values. A low ace is 1.
        """
        values = self.getValues()
        if values == LOW_STRAIGHT:
            return [*values[1:], 1]
        return sorted(values, key=self._tally.get, reverse=True)

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        return f"CardHand({getattr(self, '_cards', ...)!r})"
