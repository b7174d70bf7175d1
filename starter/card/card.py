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
        raise NotImplementedError("rankNumFor")

    @staticmethod
    def isValidSuit(suit: str | None) -> bool:
        """Return whether `suit` is one of the characters in SUITS."""
        raise NotImplementedError("isValidSuit")

    # The private fields that every card has.
    # TODO: write the code of step fields here.

    def __init__(self, rank: int, suit: str) -> None:
        """Make a card, as in Card(12, "D"). Raise ValueError for a bad rank or suit."""
        raise NotImplementedError("constructors")

    @staticmethod
    def fromString(text: str | None) -> "Card":
        """Return the card that `text` spells, such as "10S". Raise ValueError if it spells none."""
        raise NotImplementedError("constructors")

    def getRank(self) -> int:
        """Return the rank, from 1 for an ace to 13 for a king."""
        raise NotImplementedError("accessors")

    def getSuit(self) -> str:
        """Return the suit's character."""
        raise NotImplementedError("accessors")

    def isAce(self) -> bool:
        """Return whether this card is an ace."""
        raise NotImplementedError("accessors")

    def isFaceCard(self) -> bool:
        """Return whether this card is a jack, a queen or a king."""
        raise NotImplementedError("accessors")

    def getValue(self) -> int:
        """Return 10 for a face card, and the rank for any other card."""
        raise NotImplementedError("accessors")

    def toString(self) -> str:
        """Return the rank's text and then the suit, such as "10D" or "QS"."""
        raise NotImplementedError("toString")

    def sameSuitAs(self, other: "Card | None") -> bool:
        """Return whether `other` is a card of the same suit. None is no card."""
        raise NotImplementedError("equals")

    def equals(self, other: "Card | None") -> bool:
        """Return whether `other` is a card of the same rank and suit. None is no card."""
        raise NotImplementedError("equals")

    # The rest is provided. It lets print(), == and sets work with your methods.

    def __str__(self) -> str:
        return self.toString()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Card) and self.equals(other)

    def __hash__(self) -> int:
        return hash(self.toString())

    def __repr__(self) -> str:
        return f"Card({getattr(self, '_rank', '?')!r}, {getattr(self, '_suit', '?')!r})"
