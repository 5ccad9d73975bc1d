"""A study's catalogue: the only points that it may suggest.

A point may leave out a context, and then holds for any value of it.
"""

from app.studies.catalogue.contents import checked, fill_gaps, require, store
from app.studies.catalogue.requests import add, page, remove

__all__ = ["add", "checked", "fill_gaps", "page", "remove", "require", "store"]
