"""Your own tests of CardList and Dealer. Run them with: python -m pytest test_my_blackjack.py"""

from card import Card
from card_list import CardList
from dealer import Dealer


def test_a_node_holds_its_card() -> None:
    """A worked example: build something, call a method, and assert what the handout promises."""
    three_of_diamonds = Card(15)
    hand = CardList(three_of_diamonds, True, None)
    assert hand.getFirst() is three_of_diamonds


# BEGIN SOLUTION myTests
def clubs(ranks: list[int]) -> CardList:
    """Return a list of clubs with these ranks. Only the first card is face down."""
    rest = None
    for rank in reversed(ranks[1:]):
        rest = CardList(Card(rank - 1), True, rest)
    return CardList(Card(ranks[0] - 1), False, rest)


def contents(node: CardList | None) -> list[tuple[int, bool]]:
    """Return the rank and the flag of each card, in a form that == can compare."""
    found = []
    while node is not None:
        found.append((node.getFirst().getRank(), node.isShown()))
        node = node.getRest()
    return found


def dealer_with(ranks: list[int]) -> Dealer:
    """Return a dealer who has taken clubs with these ranks."""
    dealer = Dealer()
    for rank in ranks:
        dealer.takeCard(Card(rank - 1))
    return dealer


def test_set_shown_reaches_every_card() -> None:
    hand = clubs([2, 3, 4])
    hand.setShown(False)
    assert contents(hand) == [(2, False), (3, False), (4, False)]


def test_cardinality_counts_every_card() -> None:
    assert clubs([2]).cardinality() == 1
    assert clubs([2, 3, 4]).cardinality() == 3


def test_a_duplicate_has_new_nodes_and_the_same_cards() -> None:
    hand = clubs([2, 3, 4])
    copy = hand.duplicate()
    assert contents(copy) == contents(hand)
    for index in range(3):
        assert copy.findCardAt(index) is not hand.findCardAt(index)
        assert copy.findCardAt(index).getFirst() is hand.findCardAt(index).getFirst()


def test_reverse_moves_each_flag_with_its_card() -> None:
    hand = clubs([2, 3, 4])
    assert contents(hand.reverse()) == [(4, True), (3, True), (2, False)]
    assert contents(hand) == [(2, False), (3, True), (4, True)]


def test_only_as_many_aces_as_needed_count_one() -> None:
    assert clubs([1, 13]).points() == 21
    assert clubs([1, 13, 5]).points() == 16
    assert clubs([1, 1, 13]).points() == 12


def test_find_card_looks_for_the_very_object() -> None:
    hand = clubs([2, 3])
    second = hand.getRest()
    assert hand.findCard(second.getFirst()) is second
    assert hand.findCard(Card(second.getFirst().getId())) is None


def test_positions_count_from_zero() -> None:
    hand = clubs([2, 3])
    assert hand.findCardAt(0) is hand
    assert hand.findCardAt(1) is hand.getRest()
    assert hand.findCardAt(2) is None
    assert hand.findCardAt(-1) is None


def test_an_exchange_moves_cards_and_leaves_flags() -> None:
    hand = clubs([2, 3, 4])
    hand.exchangeWith(hand.getRest())
    assert contents(hand) == [(3, False), (2, True), (4, True)]
    hand.exchange(hand.findCardAt(2).getFirst())
    assert contents(hand) == [(4, False), (2, True), (3, True)]


def test_exchanging_an_absent_card_changes_nothing() -> None:
    hand = clubs([2, 3])
    hand.exchange(Card(51))
    assert contents(hand) == [(2, False), (3, True)]


def test_the_dealer_can_take_a_card_face_down() -> None:
    dealer = dealer_with([2])
    dealer.takeCard(Card(2), shown=False)
    assert contents(dealer.getHand()) == [(3, False), (2, True)]
    assert dealer.getPoints() == 5


def test_the_dealer_draws_on_16_and_stands_on_17() -> None:
    assert dealer_with([10, 6]).wantsCard()
    assert not dealer_with([10, 7]).wantsCard()
    assert not dealer_with([1, 6]).wantsCard()


def test_22_is_bust_and_21_is_not() -> None:
    assert not dealer_with([10, 6, 5]).busted()
    assert dealer_with([10, 7, 5]).busted()


# END SOLUTION
