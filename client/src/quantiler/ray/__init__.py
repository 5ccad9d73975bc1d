"""Quantiler as a searcher for Ray Tune. Needs the `ray` extra."""

from quantiler._extras import needing

with needing("ray"):
    from quantiler.ray._searcher import QuantilerSearch

__all__ = ["QuantilerSearch"]
