"""A linked list of cards. It serves as a hand, and as the deck."""

from __future__ import annotations

from card import ACE, Card

BLACKJACK = 21  # a hand that is worth more than this is bust
ACE_REDUCTION = 10  # what an ace loses when it counts 1 in place of 11


class CardList:
    """One node: a card, whether it is face up, and the rest of the list.

    "The list" always means this node and all the nodes after it. A list with no cards is None.
    """

    def __init__(self, card: Card, shown: bool, rest: CardList | None) -> None:
        """Make a node in front of `rest`. Use the fields _card, _shown and _rest."""
        self._card, self._shown, self._rest = card, shown, rest

    def getFirst(self) -> Card:
        """Return this node's card."""
        return self._card

    def getRest(self) -> CardList | None:
        """Return the next node, or None at the end of the list."""
        return self._rest

    def isShown(self) -> bool:
        """Return whether this node's card is face up."""
        return self._shown

    def setShown(self, shown: bool) -> None:
        """Turn every card of the list face up (True) or face down (False)."""
        for node in self._walk():
            node._shown = shown

    def cardinality(self) -> int:
        """Return the number of cards in the list. Use recursion."""

        def count(node: CardList | None, so_far: int) -> int:
            return so_far if node is None else count(node._rest, so_far + 1)

        return count(self, 0)

    def points(self) -> int:
        """Return what all the cards are worth. An ace is 11, or 1 where 11 would bust the hand."""
        cards = [node._card for node in self._walk()]
        total = sum(card.getPoints() for card in cards)
        for card in cards:
            if total > BLACKJACK and card.getRank() == ACE:
                total -= ACE_REDUCTION
        return total

    def findCard(self, card: Card) -> CardList | None:
        """Return the first node that holds this very Card object, or None."""
        return next((node for node in self._walk() if node._card is card), None)

    def findCardAt(self, index: int) -> CardList | None:
        """Return the node at this position, where this node is 0, or None if there is none."""
        return dict(enumerate(self._walk())).get(index)

    def duplicate(self) -> CardList:
        """Return a copy: new nodes, with the same Card objects and flags. Use recursion."""
        return _clone(self)

    def reverse(self) -> CardList:
        """Return a new list with the cards in the opposite order, each with its flag. Use a loop."""
        result = None
        for node in self._walk():
            result = CardList(node._card, node._shown, result)
        return result

    def exchangeWith(self, node: CardList) -> None:
        """Swap the cards of this node and `node`. The flags and the links stay where they are."""
        node._card, self._card = self._card, node._card

    def exchange(self, card: Card) -> None:
        """Swap this node's card with `card`. Do nothing if `card` is not in the list."""
        self.exchangeWith(self.findCard(card) or self)

    def _walk(self):
        node = self
        while node is not None:
            yield node
            node = node._rest

    def __repr__(self) -> str:
        card, shown, rest = [getattr(self, field, ...) for field in ["_card", "_shown", "_rest"]]
        return f"CardList({card!r}, {shown!r}, {rest!r})"


def _clone(node: CardList | None) -> CardList | None:
    return node and CardList(node.getFirst(), node.isShown(), _clone(node.getRest()))
