"""Provided: the rules of the game, and a game for the terminal. Run it with: python game.py"""

from argparse import ArgumentParser
from collections.abc import Callable
from random import Random

from card_list import BLACKJACK, CardList
from customer import Customer
from dealer import Dealer
from deck import Deck


def playGame(
    generator: Random, dealer: Dealer, customer: Customer, show: Callable[[Dealer, Customer], None]
) -> str:
    """Play one game with a fresh deck and return who won. `show` is called to display the hands."""
    deck = Deck()
    deck.shuffle(generator)
    customer.takeCard(deck.draw())
    dealer.takeCard(deck.draw(), shown=False)
    customer.takeCard(deck.draw())
    dealer.takeCard(deck.draw())

    while customer.getPoints() < BLACKJACK:
        show(dealer, customer)
        if not customer.wantsCard():
            break
        customer.takeCard(deck.draw())

    dealer.getHand().setShown(True)
    while not customer.busted() and dealer.wantsCard():
        dealer.takeCard(deck.draw())
    show(dealer, customer)
    return outcome(dealer, customer)


def outcome(dealer: Dealer, customer: Customer) -> str:
    """Return a sentence that says how a finished game ended."""
    if customer.busted():
        return "You are bust. The dealer wins."
    if dealer.busted():
        return "The dealer is bust. You win."
    if customer.getPoints() > dealer.getPoints():
        return "You win."
    if customer.getPoints() < dealer.getPoints():
        return "The dealer wins."
    return "It is a tie."


def inDealtOrder(hand: CardList) -> list[CardList]:
    """Return a node for each card of the hand, with the oldest card first."""
    nodes = []
    node = hand.reverse()
    while node is not None:
        nodes.append(node)
        node = node.getRest()
    return nodes


def heading(name: str, hand: CardList) -> str:
    """Return the name, with the hand's points unless they would give a face-down card away."""
    for node in inDealtOrder(hand):
        if not node.isShown():
            return name
    return f"{name} ({hand.points()})"


def printHands(dealer: Dealer, customer: Customer) -> None:
    """Print both hands as the customer sees them."""
    for name, hand in [("Dealer", dealer.getHand()), (customer.getName(), customer.getHand())]:
        cards = []
        for node in inDealtOrder(hand):
            cards.append(node.getFirst().toString() if node.isShown() else "[face down]")
        print(f"{heading(name, hand)}: {', '.join(cards)}")


def generatorFromCommandLine() -> Random:
    """Return the random generator that the command line asks for."""
    parser = ArgumentParser(description="Play blackjack.")
    parser.add_argument("--seed", type=int, help="any whole number; the same seed deals the same cards")
    return Random(parser.parse_args().seed)


def main() -> None:
    """Play games in the terminal until the person has had enough."""
    generator = generatorFromCommandLine()
    try:
        while True:
            print(playGame(generator, Dealer(), Customer("You", input), printHands))
            if input("Play again? (y/n) ").strip().lower() not in ["y", "yes"]:
                break
            print()
    except (EOFError, KeyboardInterrupt):
        print()
    print("Thanks for playing.")


if __name__ == "__main__":
    main()
