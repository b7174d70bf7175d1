"""Reads a course folder, and writes what students get."""
