"""Deal two poker hands and say which wins. Run it with: python showdown.py"""

from argparse import ArgumentParser
from random import Random

from card_hand import CardHand
from deck_of_cards import DeckOfCards


def compareHands(first: CardHand, second: CardHand) -> int:
    """Return 1 if the first hand wins, -1 if the second wins, and 0 for a tie."""
    one, two = ((hand.getHandRank(), *hand.getTieBreakers()) for hand in (first, second))
    return (one > two) - (one < two)


def playShowdown(deck: DeckOfCards) -> None:
    """Deal two hands from the deck as it is, print them, and print who wins."""
    hands = [CardHand.fromDeck(deck) for _ in range(2)]
    lines = [f"Hand {number}: {hand} ({hand.getHand()})" for number, hand in enumerate(hands, 1)]
    verdicts = {1: "Hand 1 wins.", -1: "Hand 2 wins.", 0: "It is a tie."}
    print(*lines, verdicts[compareHands(*hands)], sep="\n")


def main() -> None:
    """Shuffle a new deck and play one showdown."""
    parser = ArgumentParser(description="Deal two poker hands and say which wins.")
    parser.add_argument("--seed", type=int, help="any whole number; the same seed deals the same cards")
    deck = DeckOfCards()
    deck.shuffle(Random(parser.parse_args().seed))
    playShowdown(deck)


if __name__ == "__main__":
    main()
