"""A former name of `app.storage.schema`."""

from app.storage.schema import progress, rungs

__all__ = ["progress", "rungs"]
