"""One playing card, known by a number from 0 to 51."""

SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]
RANK_NAMES = ["Ace", "2", "3", "4", "5", "6", "7", "8", "9", "10", "Jack", "Queen", "King"]
CARDS_IN_SUIT = 13
CARDS_IN_DECK = 52

ACE = 1  # the rank of an ace
ACE_POINTS = 11
FACE_POINTS = 10


class Card:
    """A card that never changes. There is no __eq__: a card is equal only to itself."""

    def __init__(self, id: int) -> None:
        """Make the card with this id, from 0 to 51. Keep the id in the field _id."""
        self._id = id
        self._row, self._column = divmod(id, CARDS_IN_SUIT)

    def getId(self) -> int:
        """Return the id that the card was made with."""
        return self._id

    def getSuit(self) -> str:
        """Return "Clubs", "Diamonds", "Hearts" or "Spades"."""
        return SUITS[self._row]

    def getRank(self) -> int:
        """Return the rank, from 1 for an ace to 13 for a king."""
        return self._column + ACE

    def getPoints(self) -> int:
        """Return 11 for an ace, 10 for a jack, queen or king, and otherwise the rank."""
        return ACE_POINTS if self.getRank() == ACE else min(self.getRank(), FACE_POINTS)

    def toString(self) -> str:
        """Return the card's name, such as "3 of Diamonds" or "Ace of Spades"."""
        return f"{RANK_NAMES[self._column]} of {self.getSuit()}"

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        return f"Card({getattr(self, '_id', '?')})"
