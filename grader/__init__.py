"""An autograder and exercise kit for teaching Python. Only `grader.testing` is public."""

__version__ = "0.1.0"
