import inspect

import pytest


@pytest.fixture
def declared_fields():
    """The names that Card declares by annotations or __slots__, in order, apart from CONSTANTS."""
    from card import Card

    names = {*inspect.get_annotations(Card), *getattr(Card, "__slots__", ())}
    return sorted(name for name in names if not name.isupper() and not name.endswith("__"))
