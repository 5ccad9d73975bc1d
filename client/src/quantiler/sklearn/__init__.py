"""Quantiler as a search class for scikit-learn. Needs the `sklearn` extra."""

from quantiler._errors import requires_extra

with requires_extra("sklearn"):
    from quantiler.sklearn._search import QuantilerSearchCV

__all__ = ["QuantilerSearchCV"]
