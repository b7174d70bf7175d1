"""Deal two poker hands and say which wins. Run it with: python showdown.py"""

from argparse import ArgumentParser
from random import Random

from card_hand import CardHand
from deck_of_cards import DeckOfCards


def compareHands(first: CardHand, second: CardHand) -> int:
    """Return 1 if the first hand wins, -1 if the second wins, and 0 for a tie."""
    # BEGIN SOLUTION compareHands
    # Python compares tuples and lists as poker does: from the left, up to the first difference.
    first_strength = (first.getHandRank(), first.getTieBreakers())
    second_strength = (second.getHandRank(), second.getTieBreakers())
    if first_strength > second_strength:
        return 1
    if first_strength < second_strength:
        return -1
    return 0
    # END SOLUTION


def playShowdown(deck: DeckOfCards) -> None:
    """Deal two hands from the deck as it is, print them, and print who wins."""
    # BEGIN SOLUTION playShowdown
    first = CardHand.fromDeck(deck)
    second = CardHand.fromDeck(deck)
    print(f"Hand 1: {first.toString()} ({first.getHand()})")
    print(f"Hand 2: {second.toString()} ({second.getHand()})")

    result = compareHands(first, second)
    if result == 1:
        print("Hand 1 wins.")
    elif result == -1:
        print("Hand 2 wins.")
    else:
        print("It is a tie.")
    # END SOLUTION


def main() -> None:
    """Shuffle a new deck and play one showdown."""
    parser = ArgumentParser(description="Deal two poker hands and say which wins.")
    parser.add_argument("--seed", type=int, help="any whole number; the same seed deals the same cards")
    deck = DeckOfCards()
    deck.shuffle(Random(parser.parse_args().seed))
    playShowdown(deck)


if __name__ == "__main__":
    main()
