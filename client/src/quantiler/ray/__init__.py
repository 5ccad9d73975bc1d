"""Quantiler as a searcher for Ray Tune. Needs the `ray` extra."""

from quantiler._errors import requires_extra

with requires_extra("ray"):
    from quantiler.ray._searcher import QuantilerSearch

__all__ = ["QuantilerSearch"]
