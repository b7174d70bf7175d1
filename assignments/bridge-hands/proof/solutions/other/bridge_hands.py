# Name: Invented Student
# Declaration: This is my own work.
"""Another valid solution: comprehensions, a Counter, sorted() and printing one card at a time."""

import copy
import random
from collections import Counter
from enum import Enum
from itertools import product

MAXD = 52
MAXC = 13
PLAYERS = 4
SWAPS = 1000


class Suit(Enum):
    SPADES, HEARTS, DIAMONDS, CLUBS = "SHDC"


class Rank(Enum):
    TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING, ACE = "23456789TJQKA"


ORDER = {pair: position for position, pair in enumerate(product(Suit, Rank))}


class PlayingCard:
    def __init__(self, suit, rank):
        self.setCard(suit, rank)

    def getSuit(self):
        return self._suit

    def getRank(self):
        return self._rank

    def setCard(self, suit, rank):
        self._suit, self._rank = suit, rank

    def copy(self):
        return copy.copy(self)

    def toString(self):
        return self._suit.value + self._rank.value

    def __str__(self):
        return self.toString()

    def __lt__(self, other):
        return ORDER[self._suit, self._rank] < ORDER[other._suit, other._rank]


class HandInfo:
    def __init__(self):
        self.spades = self.hearts = self.diamonds = self.clubs = 0

    def __str__(self):
        return f"{self.spades}-{self.hearts}-{self.diamonds}-{self.clubs}"


def deckOfCards():
    return [PlayingCard(*pair) for pair in ORDER]


def listToArray(cards):
    return [PlayingCard(card.getSuit(), card.getRank()) for card in cards]


def transfer(cards):
    return list(map(str, cards))


def displayStringArray(texts):
    for count, text in enumerate(texts, start=1):
        print(text, end=" ")
        if count % MAXC == 0:
            print()
    print()


def printDeck(cards):
    rest = list(cards)
    while rest:
        print(*rest[:MAXC])
        del rest[:MAXC]


def swap(items, first, second):
    items[first], items[second] = items[second], items[first]


def shuffle(items, k, rng):
    while k > 0:
        swap(items, first=rng.randint(0, len(items) - 1), second=int(rng.random() * len(items)))
        k -= 1


def dealHands(cards):
    hands = [[] for _ in range(PLAYERS)]
    for position, card in enumerate(cards):
        hands[position % PLAYERS].append(card.copy())
    return hands


def sortHands(hands):
    hands[:] = [sorted(hand) for hand in hands]


def getHandInfo(hand, info):
    counts = Counter(card.getSuit() for card in hand)
    info.spades, info.hearts, info.diamonds, info.clubs = (counts[suit] for suit in Suit)


def show(heading, cards):
    print(f"\n{heading}")
    displayStringArray(transfer(cards))


def main(rng):
    deck = deckOfCards()
    mixed = listToArray(deck)
    shuffle(mixed, SWAPS, rng)
    hands = dealHands(mixed)
    show("New deck", deck)
    show("Shuffled deck", mixed)
    show("Dealt hands", [card for hand in hands for card in hand])
    sortHands(hands)
    show("Sorted hands", [card for hand in hands for card in hand])
    print("\nSuit counts")
    for hand in hands:
        getHandInfo(hand, info := HandInfo())
        print(info)


if __name__ == "__main__":
    main(random.Random())
