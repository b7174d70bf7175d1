# Name:
# Declaration:
"""Deal four hands for a game of bridge. README.md describes each step."""

import random
from collections.abc import Sequence
from enum import Enum

MAXD = 52  # the cards in a deck
MAXC = 13  # the cards in a hand, and on a printed line
PLAYERS = 4
SWAPS = 1000  # enough to mix a deck well


class Suit(Enum):
    """The four suits. Each member's value is its character."""

    # TODO: write the code of step enums here.


class Rank(Enum):
    """The thirteen ranks, lowest first. Each member's value is its character."""

    # TODO: write the code of step enums here.


class PlayingCard:
    """One card, which keeps its suit in _suit and its rank in _rank."""

    def __init__(self, suit: Suit, rank: Rank) -> None:
        """Make a card, as in PlayingCard(Suit.SPADES, Rank.ACE)."""
        raise NotImplementedError("PlayingCard")

    def getSuit(self) -> Suit:
        """Return this card's suit."""
        raise NotImplementedError("PlayingCard")

    def getRank(self) -> Rank:
        """Return this card's rank."""
        raise NotImplementedError("PlayingCard")

    def setCard(self, suit: Suit, rank: Rank) -> None:
        """Give this card another suit and rank."""
        raise NotImplementedError("PlayingCard")

    def copy(self) -> "PlayingCard":
        """Return a new card with the same suit and rank."""
        raise NotImplementedError("PlayingCard")

    def toString(self) -> str:
        """Return the suit's character and then the rank's, such as "SA"."""
        raise NotImplementedError("toString")

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        return f"PlayingCard({getattr(self, '_suit', '?')}, {getattr(self, '_rank', '?')})"


class HandInfo:
    """How many cards of each suit a hand holds. This class is provided."""

    def __init__(self) -> None:
        self.spades = 0
        self.hearts = 0
        self.diamonds = 0
        self.clubs = 0

    def __str__(self) -> str:
        return f"{self.spades}-{self.hearts}-{self.diamonds}-{self.clubs}"


def deckOfCards() -> list[PlayingCard]:
    """Return a new list of the 52 cards: suit by suit, and in each suit from the two to the ace."""
    raise NotImplementedError("deckOfCards")


def listToArray(cards: Sequence[PlayingCard]) -> list[PlayingCard]:
    """Return a new list that holds a copy of each card, in the same order."""
    raise NotImplementedError("listToArray")


def transfer(cards: Sequence[PlayingCard]) -> list[str]:
    """Return a new list that holds the text of each card, in the same order."""
    raise NotImplementedError("transfer")


def displayStringArray(texts: Sequence[str]) -> None:
    """Print the texts, MAXC on a line, with a space between them."""
    raise NotImplementedError("displayStringArray")


def printDeck(cards: Sequence[PlayingCard]) -> None:
    """Print any list or tuple of cards, MAXC on a line, with a space between them."""
    raise NotImplementedError("printDeck")


def swap(items: list, first: int, second: int) -> None:
    """Exchange the items at two positions of the list."""
    raise NotImplementedError("swap")


def shuffle(items: list, k: int, rng: random.Random) -> None:
    """Mix the list by calling swap `k` times, each time with two positions that `rng` picks."""
    raise NotImplementedError("shuffle")


def dealHands(cards: Sequence[PlayingCard]) -> list[list[PlayingCard]]:
    """Return four hands of 13, made by giving the 52 cards to the players one at a time, in turn."""
    raise NotImplementedError("dealHands")


def sortHands(hands: list[list[PlayingCard]]) -> None:
    """Sort each hand by suit, and within a suit by rank, in the order of the enums."""
    raise NotImplementedError("sortHands")


def getHandInfo(hand: Sequence[PlayingCard], info: HandInfo) -> None:
    """Set the four counts of `info` to the number of cards of each suit in `hand`."""
    raise NotImplementedError("getHandInfo")


def main(rng: random.Random) -> None:
    """Make a deck, shuffle it, deal it, sort the hands and count their suits, printing each stage."""
    raise NotImplementedError("main")


if __name__ == "__main__":
    main(random.Random())
