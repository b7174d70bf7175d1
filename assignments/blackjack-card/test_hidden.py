from itertools import product

import pytest
from blackjack_card import BlackjackCard

from grader.testing import only_attributes, unchanged

NAMES = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")


@pytest.mark.step("isAce")
def test_every_ace():
    """isAce is right for all 52 cards."""
    for value, suit in product(range(1, 14), "CDHS"):
        assert BlackjackCard(value, suit).isAce() is (value == 1)


@pytest.mark.step("isAce")
def test_is_ace_is_an_accessor():
    """isAce answers without changing the card or adding an attribute."""
    for value in range(1, 14):
        card = BlackjackCard(value, "S")
        with unchanged(card):
            assert card.isAce() is not None
            only_attributes(card, "_value", "_suit")


@pytest.mark.step("getNumericalValue")
def test_every_worth():
    """getNumericalValue is right for all 52 cards."""
    for value, suit in product(range(1, 14), "CDHS"):
        assert BlackjackCard(value, suit).getNumericalValue() == min(value, 10)


@pytest.mark.step("getNumericalValue")
def test_worth_is_an_accessor():
    """getNumericalValue answers without changing the card or adding an attribute."""
    for value in range(1, 14):
        card = BlackjackCard(value, "D")
        with unchanged(card):
            assert card.getNumericalValue() is not None
            only_attributes(card, "_value", "_suit")


@pytest.mark.step("toString")
def test_every_text():
    """toString is right for all 52 cards."""
    for (value, name), suit in product(enumerate(NAMES, start=1), "CDHS"):
        assert BlackjackCard(value, suit).toString() == name + suit


@pytest.mark.step("toString")
def test_text_is_an_accessor():
    """toString answers without changing the card or adding an attribute."""
    for value in range(1, 14):
        card = BlackjackCard(value, "H")
        with unchanged(card):
            assert card.toString() is not None
            only_attributes(card, "_value", "_suit")
