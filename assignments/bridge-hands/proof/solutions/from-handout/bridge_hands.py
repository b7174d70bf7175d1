# Name: Zoë O'Neil
# Declaration: This is my own work.
"""Deal four hands for a game of bridge. README.md describes each step."""

import copy
import random
import sys
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from itertools import product, starmap

MAXD = 52  # the cards in a deck
MAXC = 13  # the cards in a hand, and on a printed line
PLAYERS = 4
SWAPS = 1000  # enough to mix a deck well


class Suit(Enum):
    """The four suits. Each member's value is its character."""

    SPADES, HEARTS, DIAMONDS, CLUBS = "SHDC"


class Rank(Enum):
    """The thirteen ranks, lowest first. Each member's value is its character."""

    TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE = "23456789"
    TEN, JACK, QUEEN, KING, ACE = "TJQKA"


class PlayingCard:
    """One card, which keeps its suit in _suit and its rank in _rank."""

    def __init__(self, suit: Suit, rank: Rank) -> None:
        """Make a card, as in PlayingCard(Suit.SPADES, Rank.ACE)."""
        self.setCard(suit, rank)

    def getSuit(self) -> Suit:
        """Return this card's suit."""
        return self._suit

    def getRank(self) -> Rank:
        """Return this card's rank."""
        return self._rank

    def setCard(self, suit: Suit, rank: Rank) -> None:
        """Give this card another suit and rank."""
        self._suit, self._rank = suit, rank

    def copy(self) -> "PlayingCard":
        """Return a new card with the same suit and rank."""
        return copy.copy(self)

    def toString(self) -> str:
        """Return the suit's character and then the rank's, such as "SA"."""
        return "".join(part.value for part in (self._suit, self._rank))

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
    return list(starmap(PlayingCard, product(Suit, Rank)))


def listToArray(cards: Sequence[PlayingCard]) -> list[PlayingCard]:
    """Return a new list that holds a copy of each card, in the same order."""
    return copy.deepcopy(list(cards))


def transfer(cards: Sequence[PlayingCard]) -> list[str]:
    """Return a new list that holds the text of each card, in the same order."""
    return list(map(str, cards))


def displayStringArray(texts: Sequence[str]) -> None:
    """Print the texts, MAXC on a line, with a space between them."""
    for number, text in enumerate(texts, 1):
        last = number % MAXC == 0 or number == len(texts)
        sys.stdout.write(text + ("\n" if last else " "))


def printDeck(cards: Sequence[PlayingCard]) -> None:
    """Print any list or tuple of cards, MAXC on a line, with a space between them."""
    displayStringArray(transfer(cards))


def swap(items: list, first: int, second: int) -> None:
    """Exchange the items at two positions of the list."""
    items[second], items[first] = items[first], items[second]


def shuffle(items: list, k: int, rng: random.Random) -> None:
    """Mix the list by calling swap `k` times, each time with two positions that `rng` picks."""
    for _ in range(k):
        one, two = rng.choices(range(len(items)), k=2)
        swap(items, first=one, second=two)


def dealHands(cards: Sequence[PlayingCard]) -> list[list[PlayingCard]]:
    """Return four hands of 13, made by giving the 52 cards to the players one at a time, in turn."""
    return [listToArray(cards[seat::PLAYERS]) for seat in range(PLAYERS)]


def sortHands(hands: list[list[PlayingCard]]) -> None:
    """Sort each hand by suit, and within a suit by rank, in the order of the enums."""
    order = transfer(deckOfCards())
    hands[:] = [sorted(hand, key=lambda card: order.index(str(card))) for hand in hands]


def getHandInfo(hand: Sequence[PlayingCard], info: HandInfo) -> None:
    """Set the four counts of `info` to the number of cards of each suit in `hand`."""
    counts = Counter(card.getSuit() for card in hand)
    for suit in Suit:
        setattr(info, suit.name.lower(), counts[suit])


def _stage(heading: str, groups: list[list[PlayingCard]]) -> None:
    print(heading)
    for group in groups:
        printDeck(group)
    print()


def main(rng: random.Random) -> None:
    """Make a deck, shuffle it, deal it, sort the hands and count their suits, printing each stage."""
    deck = deckOfCards()
    _stage("New deck", [deck])
    mixed = listToArray(deck)
    shuffle(mixed, k=SWAPS, rng=rng)
    _stage("Shuffled deck", [mixed])
    hands = dealHands(mixed)
    _stage("Dealt hands", hands)
    sortHands(hands)
    _stage("Sorted hands", hands)
    print("Suit counts")
    info = HandInfo()
    for hand in hands:
        getHandInfo(hand, info)
        print(info)


if __name__ == "__main__":
    main(random.Random())
