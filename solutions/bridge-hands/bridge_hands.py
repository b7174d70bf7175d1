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

    # BEGIN SOLUTION enums
    SPADES = "S"
    HEARTS = "H"
    DIAMONDS = "D"
    CLUBS = "C"
    # END SOLUTION


class Rank(Enum):
    """The thirteen ranks, lowest first. Each member's value is its character."""

    # BEGIN SOLUTION enums
    TWO = "2"
    THREE = "3"
    FOUR = "4"
    FIVE = "5"
    SIX = "6"
    SEVEN = "7"
    EIGHT = "8"
    NINE = "9"
    TEN = "T"
    JACK = "J"
    QUEEN = "Q"
    KING = "K"
    ACE = "A"
    # END SOLUTION


class PlayingCard:
    """One card, which keeps its suit in _suit and its rank in _rank."""

    def __init__(self, suit: Suit, rank: Rank) -> None:
        """Make a card, as in PlayingCard(Suit.SPADES, Rank.ACE)."""
        # BEGIN SOLUTION PlayingCard
        self._suit = suit
        self._rank = rank
        # END SOLUTION

    def getSuit(self) -> Suit:
        """Return this card's suit."""
        # BEGIN SOLUTION PlayingCard
        return self._suit
        # END SOLUTION

    def getRank(self) -> Rank:
        """Return this card's rank."""
        # BEGIN SOLUTION PlayingCard
        return self._rank
        # END SOLUTION

    def setCard(self, suit: Suit, rank: Rank) -> None:
        """Give this card another suit and rank."""
        # BEGIN SOLUTION PlayingCard
        self._suit = suit
        self._rank = rank
        # END SOLUTION

    def copy(self) -> "PlayingCard":
        """Return a new card with the same suit and rank."""
        # BEGIN SOLUTION PlayingCard
        return PlayingCard(self._suit, self._rank)
        # END SOLUTION

    def toString(self) -> str:
        """Return the suit's character and then the rank's, such as "SA"."""
        # BEGIN SOLUTION toString
        return f"{self.getSuit().value}{self.getRank().value}"
        # END SOLUTION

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
    # BEGIN SOLUTION deckOfCards
    deck = []
    for suit in Suit:
        for rank in Rank:
            deck.append(PlayingCard(suit, rank))
    return deck
    # END SOLUTION


def listToArray(cards: Sequence[PlayingCard]) -> list[PlayingCard]:
    """Return a new list that holds a copy of each card, in the same order."""
    # BEGIN SOLUTION listToArray
    # list(cards) would not do: both lists would hold the very same card objects.
    copies = []
    for card in cards:
        copies.append(card.copy())
    return copies
    # END SOLUTION


def transfer(cards: Sequence[PlayingCard]) -> list[str]:
    """Return a new list that holds the text of each card, in the same order."""
    # BEGIN SOLUTION transfer
    texts = []
    for card in cards:
        texts.append(card.toString())
    return texts
    # END SOLUTION


def displayStringArray(texts: Sequence[str]) -> None:
    """Print the texts, MAXC on a line, with a space between them."""
    # BEGIN SOLUTION displayStringArray
    # A slice stops at the end of the list, so a short last line needs no case of its own.
    for start in range(0, len(texts), MAXC):
        print(" ".join(texts[start : start + MAXC]))
    # END SOLUTION


def printDeck(cards: Sequence[PlayingCard]) -> None:
    """Print any list or tuple of cards, MAXC on a line, with a space between them."""
    # BEGIN SOLUTION printDeck
    displayStringArray(transfer(cards))
    # END SOLUTION


def swap(items: list, first: int, second: int) -> None:
    """Exchange the items at two positions of the list."""
    # BEGIN SOLUTION swap
    held = items[first]
    items[first] = items[second]
    items[second] = held
    # END SOLUTION


def shuffle(items: list, k: int, rng: random.Random) -> None:
    """Mix the list by calling swap `k` times, each time with two positions that `rng` picks."""
    # BEGIN SOLUTION shuffle
    for _ in range(k):
        first = rng.randrange(len(items))
        second = rng.randrange(len(items))
        swap(items, first, second)
    # END SOLUTION


def dealHands(cards: Sequence[PlayingCard]) -> list[list[PlayingCard]]:
    """Return four hands of 13, made by giving the 52 cards to the players one at a time, in turn."""
    # BEGIN SOLUTION dealHands
    hands = []
    for player in range(PLAYERS):
        hand = []
        # A player's turn comes round again after every fourth card.
        for position in range(player, MAXD, PLAYERS):
            hand.append(cards[position])
        hands.append(hand)
    return hands
    # END SOLUTION


def sortHands(hands: list[list[PlayingCard]]) -> None:
    """Sort each hand by suit, and within a suit by rank, in the order of the enums."""
    # BEGIN SOLUTION sortHands
    suits = list(Suit)
    ranks = list(Rank)

    def place(card: PlayingCard) -> tuple[int, int]:
        # Tuples are compared by their first parts, and by their second parts only in a tie.
        return suits.index(card.getSuit()), ranks.index(card.getRank())

    for hand in hands:
        hand.sort(key=place)
    # END SOLUTION


def getHandInfo(hand: Sequence[PlayingCard], info: HandInfo) -> None:
    """Set the four counts of `info` to the number of cards of each suit in `hand`."""
    # BEGIN SOLUTION getHandInfo
    suits = []
    for card in hand:
        suits.append(card.getSuit())
    # `info` is the caller's own object, so the caller sees these changes.
    info.spades = suits.count(Suit.SPADES)
    info.hearts = suits.count(Suit.HEARTS)
    info.diamonds = suits.count(Suit.DIAMONDS)
    info.clubs = suits.count(Suit.CLUBS)
    # END SOLUTION


def main(rng: random.Random) -> None:
    """Make a deck, shuffle it, deal it, sort the hands and count their suits, printing each stage."""
    # BEGIN SOLUTION main
    deck = deckOfCards()
    print("New deck")
    printDeck(deck)

    cards = listToArray(deck)
    shuffle(cards, SWAPS, rng)
    print("Shuffled deck")
    printDeck(cards)

    hands = dealHands(cards)
    print("Dealt hands")
    for hand in hands:
        printDeck(hand)

    sortHands(hands)
    print("Sorted hands")
    for hand in hands:
        printDeck(hand)

    print("Suit counts")
    info = HandInfo()
    for hand in hands:
        getHandInfo(hand, info)
        print(info)
    # END SOLUTION


if __name__ == "__main__":
    main(random.Random())
