"""Quantiler as a sampler for Optuna. Needs the `optuna` extra."""

from quantiler._extras import needing

with needing("optuna"):
    from quantiler.optuna._sampler import QuantilerSampler

__all__ = ["QuantilerSampler"]
