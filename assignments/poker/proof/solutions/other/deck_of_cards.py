from itertools import product

from card import Card

SUITS = ("Spades", "Hearts", "Diamonds", "Clubs")
FACES = ("Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten")
FACES += ("Jack", "Queen", "King", "Ace")


class DeckOfCards:
    def __init__(self):
        self._cards = [Card(face, suit, FACES.index(face) + 2) for face, suit in product(FACES, SUITS)]

    def dealCard(self):
        try:
            return self._cards.pop(0)
        except IndexError:
            return None

    def shuffle(self, rng):
        for i in range(len(self._cards)):
            j = rng.randrange(len(self._cards))
            self._cards[i], self._cards[j] = self._cards[j], self._cards[i]
