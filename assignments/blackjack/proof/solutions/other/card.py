SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]
RANK_NAMES = ["Ace", "2", "3", "4", "5", "6", "7", "8", "9", "10", "Jack", "Queen", "King"]
CARDS_IN_DECK = 52


class Card:
    def __init__(self, number):
        self._id = number
        self._row, self._column = divmod(number, 13)

    def getId(self):
        return self._id

    def getSuit(self):
        return SUITS[self._row]

    def getRank(self):
        return self._column + 1

    def getPoints(self):
        return {1: 11, 11: 10, 12: 10, 13: 10}.get(self.getRank(), self.getRank())

    def toString(self):
        return f"{RANK_NAMES[self._column]} of {self.getSuit()}"

    def __str__(self):
        return self.toString()
