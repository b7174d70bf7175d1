"""A playing card. README.md describes each step."""


class Card:
    """One card of an ordinary deck, such as the queen of diamonds."""

    ACE = 1
    JACK = 11
    QUEEN = 12
    KING = 13
    FIRST_RANK = ACE
    LAST_RANK = KING

    # Position 0 is a placeholder, so that each rank's text stands at that rank's own number.
    RANK_STRINGS = (None, "A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")

    # Clubs, diamonds, hearts and spades.
    SUITS = "CDHS"

    @staticmethod
    def rankNumFor(text: str | None) -> int:
        """Return the position of `text` in RANK_STRINGS, or -1 if it is no rank's text."""
        numbers = {name: number for number, name in enumerate(Card.RANK_STRINGS) if number}
        return numbers.get(text, -1)

    @staticmethod
    def isValidSuit(suit: str | None) -> bool:
        """Return whether `suit` is one of the characters in SUITS."""
        return suit in set(Card.SUITS)

    # The private fields that every card has.
    __slots__ = ("_rank", "_suit")

    def __init__(self, rank: int, suit: str) -> None:
        """Make a card, as in Card(12, "D"). Raise ValueError for a bad rank or suit."""
        if rank not in range(self.FIRST_RANK, self.LAST_RANK + 1) or not self.isValidSuit(suit):
            raise ValueError("no such card")
        self._rank, self._suit = rank, suit

    @staticmethod
    def fromString(text: str | None) -> "Card":
        """Return the card that `text` spells, such as "10S". Raise ValueError if it spells none."""
        if not text:
            raise ValueError("no text")
        *rank, suit = text
        return Card(suit=suit, rank=Card.rankNumFor("".join(rank)))

    def getRank(self) -> int:
        """Return the rank, from 1 for an ace to 13 for a king."""
        return self._rank

    def getSuit(self) -> str:
        """Return the suit's character."""
        return self._suit

    def isAce(self) -> bool:
        """Return whether this card is an ace."""
        return self._rank == self.ACE

    def isFaceCard(self) -> bool:
        """Return whether this card is a jack, a queen or a king."""
        return self._rank in {self.JACK, self.QUEEN, self.KING}

    def getValue(self) -> int:
        """Return 10 for a face card, and the rank for any other card."""
        return min(self._rank, 10)

    def toString(self) -> str:
        """Return the rank's text and then the suit, such as "10D" or "QS"."""
        return f"{self.RANK_STRINGS[self._rank]}{self._suit}"

    def sameSuitAs(self, other: "Card | None") -> bool:
        """Return whether `other` is a card of the same suit. None is no card."""
        return isinstance(other, Card) and other.getSuit() == self.getSuit()

    def equals(self, other: "Card | None") -> bool:
        """Return whether `other` is a card of the same rank and suit. None is no card."""
        return self.sameSuitAs(other) and other.getRank() == self.getRank()

    # The rest is provided. It lets print(), == and sets work with your methods.

    def __str__(self) -> str:
        return self.toString()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Card) and self.equals(other)

    def __hash__(self) -> int:
        return hash(self.toString())

    def __repr__(self) -> str:
        return f"Card({getattr(self, '_rank', '?')!r}, {getattr(self, '_suit', '?')!r})"
