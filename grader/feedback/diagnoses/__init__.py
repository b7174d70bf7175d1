"""Names a mistake. Each rule is a small pure function that says nothing unless it is sure."""
