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
        # BEGIN SOLUTION isAce
        # A comparison is already True or False, so it needs no `if`.
        # ACE_VALUE tells the reader what is meant, as a bare 1 would not.
        return self._value == self.ACE_VALUE
        # END SOLUTION

    def getNumericalValue(self) -> int:
        """Return what this card counts for: 1 for an ace, 10 for a face card, and otherwise its number."""
        # BEGIN SOLUTION getNumericalValue
        # The face cards are the three highest values, so one comparison finds them all.
        # We return their worth and do not store it: changing _value would turn a king into a ten.
        if self._value >= self.JACK_VALUE:
            return self._FACE_CARD_WORTH
        # An ace needs no case of its own, because its value is already 1.
        return self._value
        # END SOLUTION

    def toString(self) -> str:
        """Return the card's letter or number and then its suit, such as "AH", "10C" or "KS"."""
        # BEGIN SOLUTION toString
        # `name` is a local variable. It is gone when the method returns, so the card gains no attribute.
        if self.isAce():
            name = "A"
        elif self._value == self.JACK_VALUE:
            name = "J"
        elif self._value == self.QUEEN_VALUE:
            name = "Q"
        elif self._value == self.KING_VALUE:
            name = "K"
        else:
            # + cannot join a number to text, so the number becomes text first.
            name = str(self._value)
        # Every card ends with its suit, so we add it once, after the cases.
        return name + self._suit
        # END SOLUTION

    # The rest is provided. It lets print() and the Python prompt show a card.

    def __str__(self) -> str:
        return self.toString()

    def __repr__(self) -> str:
        return f"BlackjackCard({getattr(self, '_value', '?')!r}, {getattr(self, '_suit', '?')!r})"
