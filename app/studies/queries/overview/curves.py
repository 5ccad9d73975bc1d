"""Learning curves of the best and of the latest trials."""

from app.storage import samples
from app.studies.context import StudyRef
from app.studies.transactions import reading
from app.studies.views import Document

_BEST = 5
_LATEST = 40


def curves(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        connection, names = study.connection, study.definition.outcomes
        numbers = {row.number for row in samples.lowest_losses(connection, study.key, _BEST)}
        before = study.row.next_number
        for _ in range(_LATEST):
            if (number := samples.latest_with_progress(connection, study.key, before)) is None:
                break
            numbers.add(before := number)
        found = [
            {
                "number": trial.number,
                "state": trial.state,
                "steps": [report.step for report in reports],
                "metrics": {name: [each.metrics.get(name) for each in reports] for name in names},
            }
            for trial in samples.points(connection, study.key, numbers)
            if (reports := samples.thinned_curve(connection, study.key, trial.number))
        ]
    return {"curves": found}
