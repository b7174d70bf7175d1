"""One playing card."""


class Card:
    """A card that never changes, such as Card("Queen", "Hearts", 12)."""

    def __init__(self, face: str, suit: str, value: int) -> None:
        """Make a card. Use the fields _face, _suit and _value."""
        self._face, self._suit, self._value = face, suit, value

    def getFace(self) -> str:
        """Return the face, such as "Queen"."""
        return self._face

    def getSuit(self) -> str:
        """Return the suit, such as "Hearts"."""
        return self._suit

    def getValue(self) -> int:
        """Return the value, from 2 for a two to 14 for an ace."""
        return self._value

    def toString(self) -> str:
        """Return the card's name, such as "Queen of Hearts"."""
        return " of ".join((self._face, self._suit))

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        face, suit, value = [getattr(self, field, ...) for field in ["_face", "_suit", "_value"]]
        return f"Card({face!r}, {suit!r}, {value!r})"
