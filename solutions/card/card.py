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
        # BEGIN SOLUTION rankNumFor
        # Starting at 1 keeps the placeholder out of the search.
        for position in range(1, len(Card.RANK_STRINGS)):
            if Card.RANK_STRINGS[position] == text:
                return position
        return -1
        # END SOLUTION

    @staticmethod
    def isValidSuit(suit: str | None) -> bool:
        """Return whether `suit` is one of the characters in SUITS."""
        # BEGIN SOLUTION isValidSuit
        # `in` finds any part of a string, even "" and "CD", so the length comes first.
        if suit is None or len(suit) != 1:
            return False
        return suit in Card.SUITS
        # END SOLUTION

    # The private fields that every card has.
    # BEGIN SOLUTION fields
    _rank: int
    _suit: str
    # END SOLUTION

    def __init__(self, rank: int, suit: str) -> None:
        """Make a card, as in Card(12, "D"). Raise ValueError for a bad rank or suit."""
        # BEGIN SOLUTION constructors
        if rank not in range(Card.FIRST_RANK, Card.LAST_RANK + 1):
            raise ValueError(f"no such rank: {rank!r}")
        if not Card.isValidSuit(suit):
            raise ValueError(f"no such suit: {suit!r}")
        self._rank = rank
        self._suit = suit
        # END SOLUTION

    @staticmethod
    def fromString(text: str | None) -> "Card":
        """Return the card that `text` spells, such as "10S". Raise ValueError if it spells none."""
        # BEGIN SOLUTION constructors
        if not text:
            raise ValueError("a card needs a rank and a suit")
        # The suit is the last character, and the rank is all that comes before it.
        # Unknown text gives the rank -1, which the constructor refuses.
        rank = Card.rankNumFor(text[:-1])
        return Card(rank, text[-1])
        # END SOLUTION

    def getRank(self) -> int:
        """Return the rank, from 1 for an ace to 13 for a king."""
        # BEGIN SOLUTION accessors
        return self._rank
        # END SOLUTION

    def getSuit(self) -> str:
        """Return the suit's character."""
        # BEGIN SOLUTION accessors
        return self._suit
        # END SOLUTION

    def isAce(self) -> bool:
        """Return whether this card is an ace."""
        # BEGIN SOLUTION accessors
        return self._rank == Card.ACE
        # END SOLUTION

    def isFaceCard(self) -> bool:
        """Return whether this card is a jack, a queen or a king."""
        # BEGIN SOLUTION accessors
        return self._rank >= Card.JACK
        # END SOLUTION

    def getValue(self) -> int:
        """Return 10 for a face card, and the rank for any other card."""
        # BEGIN SOLUTION accessors
        if self.isFaceCard():
            return 10
        return self._rank
        # END SOLUTION

    def toString(self) -> str:
        """Return the rank's text and then the suit, such as "10D" or "QS"."""
        # BEGIN SOLUTION toString
        return f"{Card.RANK_STRINGS[self._rank]}{self._suit}"
        # END SOLUTION

    def sameSuitAs(self, other: "Card | None") -> bool:
        """Return whether `other` is a card of the same suit. None is no card."""
        # BEGIN SOLUTION equals
        if other is None:
            return False
        return self._suit == other._suit
        # END SOLUTION

    def equals(self, other: "Card | None") -> bool:
        """Return whether `other` is a card of the same rank and suit. None is no card."""
        # BEGIN SOLUTION equals
        # sameSuitAs is False for None, and then `and` does not look at the rank.
        return self.sameSuitAs(other) and self._rank == other._rank
        # END SOLUTION

    # The rest is provided. It lets print(), == and sets work with your methods.

    def __str__(self) -> str:
        return self.toString()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Card) and self.equals(other)

    def __hash__(self) -> int:
        return hash(self.toString())

    def __repr__(self) -> str:
        return f"Card({getattr(self, '_rank', '?')!r}, {getattr(self, '_suit', '?')!r})"
