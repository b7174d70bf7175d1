"""Rank all 2,598,960 poker hands with the bundled solution, and compare with the published counts.

Run: python benchmarks/poker_counts.py. It exits with 1 if a count differs.
"""

import sys
import time
from collections import Counter
from importlib import import_module
from itertools import combinations
from pathlib import Path

SOLUTION = Path(__file__).resolve().parents[1] / "solutions" / "poker"
PUBLISHED = {
    "Straight flush": 40,
    "Four of a kind": 624,
    "Full house": 3_744,
    "Flush": 5_108,
    "Straight": 10_200,
    "Three of a kind": 54_912,
    "Two pairs": 123_552,
    "Pair": 1_098_240,
    "High card": 1_302_540,
    "All hands": 2_598_960,
    "Distinct strengths": 7_462,
}


def count_hands() -> Counter[str]:
    """Return what the solution finds for each row of PUBLISHED."""
    sys.path.insert(0, str(SOLUTION))
    deck = import_module("deck_of_cards").DeckOfCards()
    make_hand = import_module("card_hand").CardHand
    counts: Counter[str] = Counter()
    strengths = set()
    for cards in combinations(iter(deck.dealCard, None), 5):
        hand = make_hand(list(cards))
        name = hand.getHand()
        counts[name] += 1
        strengths.add((name, *hand.getTieBreakers()))
    counts["All hands"] = counts.total()
    counts["Distinct strengths"] = len(strengths)
    return counts


def main() -> int:
    started = time.perf_counter()
    counts = count_hands()
    print(f"{'':18} {'found':>10} {'published':>10}")
    for name, published in PUBLISHED.items():
        print(f"{name:18} {counts[name]:10,} {published:10,}")
    agree = counts == Counter(PUBLISHED)
    print(f"The counts {'agree' if agree else 'differ'} ({time.perf_counter() - started:.0f} s).")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
