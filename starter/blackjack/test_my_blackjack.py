"""Your own tests of CardList and Dealer. Run them with: python -m pytest test_my_blackjack.py"""

from card import Card
from card_list import CardList
from dealer import Dealer


def test_a_node_holds_its_card() -> None:
    """A worked example: build something, call a method, and assert what the handout promises."""
    three_of_diamonds = Card(15)
    hand = CardList(three_of_diamonds, True, None)
    assert hand.getFirst() is three_of_diamonds


# TODO: write the code of step myTests here.
