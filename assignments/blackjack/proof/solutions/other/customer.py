from dealer import Player

CHOICES = {"H": True, "HIT": True, "S": False, "STAND": False}


class Customer(Player):
    def __init__(self, name, ask):
        self.name = name
        self.ask = ask

    def getName(self):
        return self.name

    def wantsCard(self):
        answer = self.ask(f"{self.name}, you have {self.getPoints()}. Hit or stand? ").upper().strip()
        if answer not in CHOICES:
            print("Please type h or s.")
            return self.wantsCard()
        return CHOICES[answer]
