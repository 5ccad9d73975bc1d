"""Quantiler as a search class for scikit-learn. Needs the `sklearn` extra."""

from quantiler._extras import needing

with needing("sklearn"):
    from quantiler.sklearn._search import QuantilerSearchCV

__all__ = ["QuantilerSearchCV"]
