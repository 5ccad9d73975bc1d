"""Quantiler as a sampler for Optuna. Needs the `optuna` extra."""

from quantiler._errors import requires_extra

with requires_extra("optuna"):
    from quantiler.optuna._sampler import QuantilerSampler

__all__ = ["QuantilerSampler"]
