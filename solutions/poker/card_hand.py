"""A poker hand, and what it is worth."""

from __future__ import annotations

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
        # BEGIN SOLUTION hand
        if len(cards) != HAND_SIZE:
            raise ValueError("A hand needs exactly five cards.")
        # A copy, so that the caller cannot change the hand by changing their own list.
        self._cards = list(cards)
        # END SOLUTION

    def getCard(self, index: int) -> Card:
        """Return the card at this position, from 0 to 4, in the order that the cards were given."""
        # BEGIN SOLUTION hand
        return self._cards[index]
        # END SOLUTION

    def getValues(self) -> list[int]:
        """Return a new list of the five values, with the highest first."""
        # BEGIN SOLUTION hand
        values = []
        for card in self._cards:
            values.append(card.getValue())
        return sorted(values, reverse=True)
        # END SOLUTION

    def toString(self) -> str:
        """Return the names of the cards in their order, with ", " between them."""
        # BEGIN SOLUTION hand
        names = []
        for card in self._cards:
            names.append(card.toString())
        return ", ".join(names)
        # END SOLUTION

    @staticmethod
    def fromDeck(deck: DeckOfCards) -> CardHand:
        """Return a hand of the deck's next five cards. Raise ValueError if the deck runs out."""
        # BEGIN SOLUTION fromDeck
        cards = []
        for _ in range(HAND_SIZE):
            card = deck.dealCard()
            if card is None:
                raise ValueError("The deck has too few cards for a hand.")
            cards.append(card)
        return CardHand(cards)
        # END SOLUTION

    def checkPairs(self) -> int:
        """Return FOUR_OF_A_KIND, FULL_HOUSE, THREE_OF_A_KIND, TWO_PAIRS, PAIR or HIGH_CARD."""
        # BEGIN SOLUTION checkPairs
        # How often each different value occurs: 9 9 9 4 4 gives a 3 and a 2.
        values = self.getValues()
        counts = []
        for value in set(values):
            counts.append(values.count(value))

        # The strongest comes first, because a full house also holds a three and a pair.
        if 4 in counts:
            return FOUR_OF_A_KIND
        if 3 in counts and 2 in counts:
            return FULL_HOUSE
        if 3 in counts:
            return THREE_OF_A_KIND
        if counts.count(2) == 2:
            return TWO_PAIRS
        if 2 in counts:
            return PAIR
        return HIGH_CARD
        # END SOLUTION

    def checkFlush(self) -> bool:
        """Return whether all five cards have the same suit."""
        # BEGIN SOLUTION checkFlush
        suits = set()
        for index in range(HAND_SIZE):
            suits.add(self.getCard(index).getSuit())
        return len(suits) == 1
        # END SOLUTION

    def checkStraight(self) -> bool:
        """Return whether the five values form a run. An ace is high or low, but never in the middle."""
        # BEGIN SOLUTION checkStraight
        values = self.getValues()
        if values == LOW_STRAIGHT:
            return True
        highest = values[0]
        return values == list(range(highest, highest - HAND_SIZE, -1))
        # END SOLUTION

    def getHandRank(self) -> int:
        """Return the highest rank that fits the hand, from HIGH_CARD to STRAIGHT_FLUSH."""
        # BEGIN SOLUTION getHandRank
        if self.checkStraight() and self.checkFlush():
            return STRAIGHT_FLUSH
        # A flush or a straight has five different values, so it cannot hide a full house or a four.
        if self.checkFlush():
            return FLUSH
        if self.checkStraight():
            return STRAIGHT
        return self.checkPairs()
        # END SOLUTION

    def getHand(self) -> str:
        """Return the name of the hand's rank, such as "Full house"."""
        # BEGIN SOLUTION getHandRank
        return HAND_NAMES[self.getHandRank()]
        # END SOLUTION

    def getTieBreakers(self) -> list[int]:
        """Return the five values in the order in which they break a tie.

        Larger groups come first, and among groups of one size, higher values. A low ace is 1.
        """
        # BEGIN SOLUTION getTieBreakers
        values = self.getValues()
        if values == LOW_STRAIGHT:
            return [5, 4, 3, 2, 1]
        # Values that occur equally often keep the order that they had, which is highest first.
        return sorted(values, key=values.count, reverse=True)
        # END SOLUTION

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        return f"CardHand({getattr(self, '_cards', ...)!r})"
