"""Turns a scored result into words: diagnoses, pages and terminal text. Each module loads on its own."""
