from random import Random

from card_hand import CardHand
from deck_of_cards import DeckOfCards


def compareHands(a, b):
    mine = [a.getHandRank(), *a.getTieBreakers()]
    yours = [b.getHandRank(), *b.getTieBreakers()]
    for x, y in zip(mine, yours, strict=True):
        if x != y:
            return 1 if x > y else -1
    return 0


def playShowdown(deck):
    hands = [CardHand([deck.dealCard() for _ in range(5)]) for _ in range(2)]
    for number, hand in enumerate(hands, 1):
        print("Hand", f"{number}:", hand.toString(), f"({hand.getHand()})")
    print(["It is a tie.", "Hand 1 wins.", "Hand 2 wins."][compareHands(*hands)])


if __name__ == "__main__":
    pack = DeckOfCards()
    pack.shuffle(Random())
    playShowdown(pack)
