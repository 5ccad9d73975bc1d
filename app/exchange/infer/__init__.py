"""Drafting a definition from a file of past trials."""
