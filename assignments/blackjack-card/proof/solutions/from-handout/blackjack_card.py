"""A card for the game of blackjack. README.md describes each step."""


class BlackjackCard:
    """One playing card, which never changes once it is made."""

    # The values that have names. Every other card's value is its number, from 2 to 10.
    ACE_VALUE = 1
    JACK_VALUE = 11
    QUEEN_VALUE = 12
    KING_VALUE = 13

    # What a jack, a queen or a king counts for in a hand.
    _FACE_CARD_WORTH = 10

    def __init__(self, value: int, suit: str) -> None:
        """Make a card, as in BlackjackCard(12, "D"). Raise ValueError for a bad value or suit."""
        if value not in range(self.ACE_VALUE, self.KING_VALUE + 1):
            raise ValueError(f"the value must be from 1 to 13, not {value!r}")
        if suit not in ("C", "D", "H", "S"):
            raise ValueError(f"the suit must be C, D, H or S, not {suit!r}")
        self._value = value
        self._suit = suit

    def getValue(self) -> int:
        """Return which card of its suit this is, from 1 for an ace to 13 for a king."""
        return self._value

    def getSuit(self) -> str:
        """Return the suit: "C", "D", "H" or "S"."""
        return self._suit

    def isAce(self) -> bool:
        """Return whether this card is an ace."""
        return self.getValue() == BlackjackCard.ACE_VALUE

    def getNumericalValue(self) -> int:
        """Return what this card counts for: 1 for an ace, 10 for a face card, and otherwise its number."""
        return min(self.getValue(), self._FACE_CARD_WORTH)

    def toString(self) -> str:
        """Return the card's letter or number and then its suit, such as "AH", "10C" or "KS"."""
        match self._value:
            case self.ACE_VALUE:
                face = "A"
            case self.JACK_VALUE:
                face = "J"
            case self.QUEEN_VALUE:
                face = "Q"
            case self.KING_VALUE:
                face = "K"
            case number:
                face = number
        return f"{face}{self._suit}"

    # The rest is provided. It lets print() and the Python prompt show a card.

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        return f"BlackjackCard({getattr(self, '_value', '?')!r}, {getattr(self, '_suit', '?')!r})"
