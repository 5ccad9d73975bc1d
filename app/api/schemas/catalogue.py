"""Catalogues."""

from app.api.schemas.base import Answer
from app.domain.base import Params


class _Sized(Answer):
    size: int
    """How many points the catalogue now lists."""


class CataloguePage(_Sized):
    points: list[Params]
    next: str | None
    """The cursor of the next page."""


class CatalogueAdded(_Sized):
    added: int
    unchanged: int
    """Points that were listed already, or given twice."""


class CatalogueRemoved(_Sized):
    removed: int
    unchanged: int
    """Points that were not listed."""
