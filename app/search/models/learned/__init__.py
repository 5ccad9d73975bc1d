"""Acquisition functions that trees learn directly from the results."""
