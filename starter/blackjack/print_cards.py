"""Provided: a self-test that prints all 52 cards. Run it with: python print_cards.py"""

from card import CARDS_IN_DECK, Card


def main() -> None:
    """Print one line for each card."""
    print("id  suit      rank  points  name")
    for number in range(CARDS_IN_DECK):
        card = Card(number)
        print(f"{card.getId():2}  {card.getSuit():8}  {card.getRank():4}  {card.getPoints():6}  {card}")


if __name__ == "__main__":
    main()
