"""A program that uses your Card class. Try: python card_client.py 10S QD AS"""

import sys

from card import Card

EXAMPLE = ["AS", "10D", "QS", "10D", "1X"]


def describe(card: Card) -> str:
    """Return a line that says what the accessors know about `card`."""
    if card.isAce():
        kind = "an ace"
    elif card.isFaceCard():
        kind = "a face card"
    else:
        kind = "a number card"
    return f"{card} is {kind}: rank {card.getRank()}, suit {card.getSuit()}, value {card.getValue()}."


def main(texts: list[str]) -> None:
    """Describe each card, and compare it with the cards before it."""
    seen: list[Card] = []
    for text in texts:
        try:
            card = Card.fromString(text)
        except ValueError:
            print(f"{text} is not a card.")
            continue
        print(describe(card))
        for earlier in seen:
            if card.equals(earlier):
                print(f"  It equals the earlier {earlier}.")
            elif card.sameSuitAs(earlier):
                print(f"  It has the same suit as {earlier}.")
        seen.append(card)


if __name__ == "__main__":
    main(sys.argv[1:] or EXAMPLE)
