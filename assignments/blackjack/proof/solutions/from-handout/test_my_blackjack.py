"""My tests."""

from itertools import permutations

import pytest
from card import Card
from card_list import CardList
from dealer import Dealer


def build(pairs):
    head = None
    for card, shown in reversed(pairs):
        head = CardList(card, shown, head)
    return head


def nodes(head):
    return [] if head is None else [head, *nodes(head.getRest())]


def view(head):
    return [(node.getFirst(), node.isShown()) for node in nodes(head)]


@pytest.fixture(params=[1, 2, 5])
def pairs(request):
    return [(Card(n), n % 3 == 1) for n in range(request.param)]


@pytest.mark.parametrize("flag", [True, False])
def test_set_shown(pairs, flag):
    hand = build(pairs)
    hand.setShown(flag)
    assert view(hand) == [(card, flag) for card, _ in pairs]


def test_queries(pairs):
    hand = build(pairs)
    assert hand.cardinality() == len(pairs)
    for index, node in enumerate(nodes(hand)):
        assert hand.findCardAt(index) is node
        assert hand.findCard(node.getFirst()) is node
    assert hand.findCardAt(-1) is None
    assert hand.findCardAt(len(pairs)) is None
    assert hand.findCard(Card(0)) is None
    hand.points()
    assert view(hand) == pairs


def test_first_match():
    card = Card(3)
    hand = build([(card, True)] * 2)
    assert hand.findCard(card) is hand


@pytest.mark.parametrize(("method", "step"), [("duplicate", 1), ("reverse", -1)])
def test_copies(pairs, method, step):
    hand = build(pairs)
    result = getattr(hand, method)()
    assert view(result) == pairs[::step]
    assert view(hand) == pairs
    assert not set(map(id, nodes(hand))) & set(map(id, nodes(result)))


def test_exchange():
    a, b, c = Card(0), Card(1), Card(2)
    hand = build([(a, True), (b, True), (c, False)])
    hand.exchange(c)
    hand.exchange(Card(1))
    hand.exchangeWith(hand)
    assert view(hand) == [(c, True), (b, True), (a, False)]
    other = build([(a, False)])
    hand.exchangeWith(other)
    assert (view(hand)[0], view(other)) == ((a, True), [(c, False)])


@pytest.mark.parametrize(
    ("ids", "points"),
    [
        ((), 0),
        ((0, 12), 21),
        ((0, 12, 4), 16),
        ((0, 13, 8), 21),
        ((0, 13, 12), 12),
        ((0, 12, 11, 4), 26),
        ((0, 5), 17),
        ((9, 6), 17),
        ((9, 10, 1), 22),
    ],
)
def test_dealer(ids, points):
    for order in permutations(ids):
        dealer = Dealer()
        pairs = [(Card(n), n % 2 == 1) for n in order]
        for card, shown in pairs:
            dealer.takeCard(card, shown)
        assert view(dealer.getHand()) == pairs[::-1]
        assert dealer.getPoints() == points
        assert dealer.busted() is (points > 21)
        assert dealer.wantsCard() is (points < 17)


def test_default_flag():
    dealer = Dealer()
    dealer.takeCard(Card(1))
    assert dealer.getHand().isShown()
