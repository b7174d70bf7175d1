"""A deck of 52 cards."""

from random import Random

from card import Card

SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]
FACE_VALUES = {
    "Two": 2,
    "Three": 3,
    "Four": 4,
    "Five": 5,
    "Six": 6,
    "Seven": 7,
    "Eight": 8,
    "Nine": 9,
    "Ten": 10,
    "Jack": 11,
    "Queen": 12,
    "King": 13,
    "Ace": 14,
}


class DeckOfCards:
    """The cards that have not been dealt yet."""

    def __init__(self) -> None:
        """Make one card of each face in each suit. Keep them in a list in the field _cards."""
        self._cards = [Card(face, suit, value) for face, value in FACE_VALUES.items() for suit in SUITS]

    def dealCard(self) -> Card | None:
        """Take one card out of the deck and return it. Return None when the deck is empty."""
        try:
            return self._cards.pop(0)
        except IndexError:
            return None

    def shuffle(self, generator: Random) -> None:
        """Put the cards that remain in a random order, with `generator` as the only source of chance."""
        self._cards = sorted(self._cards, key=lambda _: generator.random())
