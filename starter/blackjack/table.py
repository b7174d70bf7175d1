"""Provided: the game in a window. Run it with: python table.py"""

import sys
import tkinter
from random import Random

from card import RANK_NAMES
from card_list import CardList
from customer import Customer
from dealer import Dealer
from game import generatorFromCommandLine, heading, inDealtOrder, playGame

WIDTH = 640
HEIGHT = 400
MARGIN = 24
CARD_WIDTH = 84
CARD_HEIGHT = 120
GAP = 10
SYMBOLS = {"Clubs": "♣", "Diamonds": "♦", "Hearts": "♥", "Spades": "♠"}
COLOURS = {"Clubs": "black", "Diamonds": "#c01020", "Hearts": "#c01020", "Spades": "black"}
# A negative size is in pixels, so that the text fits the cards on every screen.
TEXT_FONT = ("Helvetica", -20, "bold")
SYMBOL_FONT = ("Helvetica", -48)


class Table:
    """A window that draws both hands, and whose buttons answer the customer's question."""

    def __init__(self, window: tkinter.Tk) -> None:
        """Fill the window with the table, a line for messages and the buttons."""
        self.window = window
        self.answer = ""
        window.title("Blackjack")
        window.resizable(False, False)
        self.canvas = tkinter.Canvas(window, width=WIDTH, height=HEIGHT, bg="#0b5d32", highlightthickness=0)
        self.canvas.pack()
        self.message = tkinter.Label(window, font=TEXT_FONT)
        self.message.pack(pady=GAP)
        row = tkinter.Frame(window)
        row.pack(pady=(0, GAP))
        self.buttons = {}
        for label in ["Hit", "Stand", "New game"]:
            button = tkinter.Button(row, text=label, width=10, command=lambda label=label: self.press(label))
            button.pack(side="left", padx=GAP)
            self.buttons[label] = button

    def play(self, generator: Random) -> None:
        """Play games until the window is closed."""
        while True:
            result = playGame(generator, Dealer(), Customer("You", self.ask), self.show)
            self.waitFor(["New game"], result)

    def ask(self, question: str) -> str:
        """Do what input does in the terminal: show the question, and return the answer."""
        return self.waitFor(["Hit", "Stand"], question).lower()

    def waitFor(self, choices: list[str], message: str) -> str:
        """Show the message, wait until one of these buttons is pressed, and return its label."""
        self.message.configure(text=message)
        for label, button in self.buttons.items():
            button.configure(state="normal" if label in choices else "disabled")
        self.answer = ""
        self.window.mainloop()
        if not self.answer:  # the window was closed
            sys.exit()
        return self.answer

    def press(self, label: str) -> None:
        """Note which button was pressed, and end the wait."""
        self.answer = label
        self.window.quit()

    def show(self, dealer: Dealer, customer: Customer) -> None:
        """Draw the dealer's hand above the customer's."""
        self.canvas.delete("all")
        self.drawHand("Dealer", dealer.getHand(), MARGIN)
        self.drawHand(customer.getName(), customer.getHand(), HEIGHT / 2 + GAP)

    def drawHand(self, name: str, hand: CardList, top: float) -> None:
        """Draw a heading and a row of cards, which overlap when there are many."""
        title = heading(name, hand)
        self.canvas.create_text(MARGIN, top, text=title, anchor="nw", fill="white", font=TEXT_FONT)
        nodes = inDealtOrder(hand)
        room = WIDTH - 2 * MARGIN - CARD_WIDTH
        spacing = min(CARD_WIDTH + GAP, room / max(len(nodes) - 1, 1))
        for position, node in enumerate(nodes):
            self.drawCard(node, MARGIN + position * spacing, top + MARGIN + GAP)

    def drawCard(self, node: CardList, left: float, top: float) -> None:
        """Draw the face of the node's card if it is shown, and its back if not."""
        right = left + CARD_WIDTH
        bottom = top + CARD_HEIGHT
        self.canvas.create_rectangle(left, top, right, bottom, fill="white")
        if not node.isShown():
            self.canvas.create_rectangle(left + 6, top + 6, right - 6, bottom - 6, fill="navy", tags="back")
            return
        card = node.getFirst()
        name = RANK_NAMES[card.getRank() - 1]
        rank = name if name.isdigit() else name[0]
        symbol = SYMBOLS[card.getSuit()]
        colour = COLOURS[card.getSuit()]
        self.canvas.create_text(left + 6, top + 6, text=rank, anchor="nw", fill=colour, font=TEXT_FONT)
        middle = ((left + right) / 2, (top + bottom) / 2)
        self.canvas.create_text(middle, text=symbol, fill=colour, font=SYMBOL_FONT)


def main() -> None:
    """Open the window and play."""
    generator = generatorFromCommandLine()
    try:
        window = tkinter.Tk()
    except tkinter.TclError as error:
        sys.exit(f"Cannot open a window: {error}. To play in the terminal, run: python game.py")
    Table(window).play(generator)


if __name__ == "__main__":
    main()
