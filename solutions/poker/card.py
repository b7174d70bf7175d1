"""One playing card."""


class Card:
    """A card that never changes, such as Card("Queen", "Hearts", 12)."""

    def __init__(self, face: str, suit: str, value: int) -> None:
        """Make a card. Use the fields _face, _suit and _value."""
        # BEGIN SOLUTION card
        self._face = face
        self._suit = suit
        self._value = value
        # END SOLUTION

    def getFace(self) -> str:
        """Return the face, such as "Queen"."""
        # BEGIN SOLUTION card
        return self._face
        # END SOLUTION

    def getSuit(self) -> str:
        """Return the suit, such as "Hearts"."""
        # BEGIN SOLUTION card
        return self._suit
        # END SOLUTION

    def getValue(self) -> int:
        """Return the value, from 2 for a two to 14 for an ace."""
        # BEGIN SOLUTION card
        return self._value
        # END SOLUTION

    def toString(self) -> str:
        """Return the card's name, such as "Queen of Hearts"."""
        # BEGIN SOLUTION card
        return self._face + " of " + self._suit
        # END SOLUTION

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        face, suit, value = [getattr(self, field, ...) for field in ["_face", "_suit", "_value"]]
        return f"Card({face!r}, {suit!r}, {value!r})"
