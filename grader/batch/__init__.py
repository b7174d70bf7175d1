"""The use cases that work on a whole class."""
