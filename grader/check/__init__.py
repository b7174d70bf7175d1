"""The use cases that work on one submission, for its student."""
