"""Provided: a deck of cards, built on your CardList."""

from random import Random

from card import CARDS_IN_DECK, Card
from card_list import CardList


class Deck:
    """The cards that have not been drawn yet."""

    def __init__(self) -> None:
        """Make a deck of 52 cards in the order of their ids, with card 0 on top."""
        self._cards: CardList | None = None
        for number in reversed(range(CARDS_IN_DECK)):
            self._cards = CardList(Card(number), False, self._cards)

    def shuffle(self, generator: Random) -> None:
        """Put the cards that remain in a random order. Every order is equally likely."""
        if self._cards is None:
            return
        # Each node in turn swaps with itself or with one of the nodes after it.
        node = self._cards
        for remaining in range(node.cardinality(), 1, -1):
            node.exchangeWith(node.findCardAt(generator.randrange(remaining)))
            node = node.getRest()

    def draw(self) -> Card:
        """Take the top card off the deck and return it."""
        if self._cards is None:
            raise IndexError("The deck is empty.")
        card = self._cards.getFirst()
        self._cards = self._cards.getRest()
        return card
