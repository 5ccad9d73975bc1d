"""A former name of `app.storage.schema`."""

from app.storage.schema import arms

__all__ = ["arms"]
