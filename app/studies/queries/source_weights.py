"""The earlier studies that one learns from, and how far its own results bear them out."""

from app.domain.matching import shared_parameters
from app.studies import sources
from app.studies.context import StudyRef
from app.studies.definitions import stored_definition
from app.studies.model.freshness import wait_for_fit
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading
from app.studies.views import Document


def list_sources(ref: StudyRef, wait_budget: WaitBudget) -> Document | Wait:
    """Only those that the caller may read."""
    with reading(ref, snapshot=True) as study:
        readable = sources.live(study.connection, study.row, ref.grant)
        if readable and (wait := wait_for_fit(study, wait_budget)):
            return wait
        weights = study.row.source_weights or {}
        return {
            "sources": [
                {
                    "name": source.name,
                    "id": source.id,
                    "trials": source.results,
                    "parameters": shared_parameters(
                        study.definition, stored_definition(study.connection, source).definition
                    ),
                    "weight": weights.get(source.id, 0.0),
                }
                for source in readable
            ]
        }
