from card_list import CardList


class Player:
    cards = None

    def getHand(self):
        return self.cards

    def takeCard(self, card, shown=True):
        self.cards = CardList(card, shown, self.cards)

    def getPoints(self):
        return self.cards.points() if self.cards else 0

    def busted(self):
        return self.getPoints() >= 22


class Dealer(Player):
    def wantsCard(self):
        return self.getPoints() <= 16
