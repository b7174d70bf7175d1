import unittest

from card import Card
from card_list import CardList
from dealer import Dealer


class ListTest(unittest.TestCase):
    def setUp(self):
        self.ace, self.other_ace, self.king = Card(0), Card(13), Card(51)
        self.last = CardList(self.king, False, None)
        self.middle = CardList(self.other_ace, False, self.last)
        self.first = CardList(self.ace, True, self.middle)

    def test_numbers(self):
        self.assertEqual(self.first.cardinality(), 3)
        self.assertEqual(self.first.points(), 12)

    def test_showing(self):
        self.first.setShown(True)
        self.assertTrue(self.last.isShown())

    def test_finding(self):
        self.assertIs(self.first.findCardAt(2), self.last)
        self.assertIs(self.first.findCard(self.king), self.last)
        self.assertIsNone(self.first.findCard(Card(51)))

    def test_new_lists(self):
        self.assertIsNot(self.first.duplicate().getRest(), self.middle)
        self.assertIs(self.first.reverse().getFirst(), self.king)
        self.assertFalse(self.first.reverse().isShown())

    def test_swapping(self):
        self.first.exchangeWith(self.last)
        self.first.exchange(Card(7))
        self.assertIs(self.first.getFirst(), self.king)
        self.assertTrue(self.first.isShown())


class DealerTest(unittest.TestCase):
    def test_a_game(self):
        dealer = Dealer()
        seen = []
        for number in (9, 5, 0, 3, 13):
            dealer.takeCard(Card(number), False)
            seen.append((dealer.getPoints(), dealer.wantsCard(), dealer.busted()))
        self.assertEqual(
            seen[1:], [(16, True, False), (17, False, False), (21, False, False), (22, False, True)]
        )
        self.assertFalse(dealer.getHand().isShown())
