"""The use cases of an author."""
