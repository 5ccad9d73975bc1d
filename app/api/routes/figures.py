"""A study's figures."""

from typing import Annotated, Any

from fastapi import Path, Query, Request
from pydantic import BaseModel

from app.api.answers import NO_STORE, Json
from app.api.routing import StudyPath, new_router
from app.api.runtime import StudyCall
from app.figures.kinds import KINDS, figure
from app.figures.options import FigureOptions
from app.studies.views import Document

router = new_router("Figures")


class Figure(BaseModel, use_attribute_docstrings=True):
    """A Plotly figure."""

    data: list[dict[str, Any]]
    """The traces. A point that is a trial has the trial's number as its `customdata`."""
    layout: dict[str, Any]
    """Its `meta` has the `title`, a `description` as the text alternative, and `notes`."""


@router.get("/studies/{study}/figures/{kind}", response_model=Figure)
async def read_figure(
    request: Request,
    study: StudyPath,
    kind: Annotated[str, Path(description="What to draw.", json_schema_extra={"enum": [*KINDS]})],
    options: Annotated[FigureOptions, Query()],
) -> Json:
    """A figure as Plotly JSON. While there is nothing to draw, it has no traces and says why."""
    call = StudyCall(request, study)
    drawn: Document = await call.read_fresh(figure, kind, options, wait=options.wait)
    return Json(drawn, headers=NO_STORE)
