"""Surrogate models. `bundle.Model` holds all that a study has."""
