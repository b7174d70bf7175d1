from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    _face: str
    _suit: str
    _value: int

    def getFace(self):
        return self._face

    def getSuit(self):
        return self._suit

    def getValue(self):
        return self._value

    def toString(self):
        return f"{self._face} of {self._suit}"

    __str__ = toString
