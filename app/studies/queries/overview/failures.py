"""Failed trials, grouped by their reasons."""

import re
from collections import defaultdict

from app.storage import samples
from app.studies.context import StudyRef
from app.studies.transactions import reading
from app.studies.views import Document

_LATEST = 500
_NUMBERS_SHOWN = 12
_HEADLINE_LENGTH = 200
# Sizes, times and addresses differ from trial to trial. Short whole numbers, as exit codes, stay.
_PARTICULARS = re.compile(r"\b0x[0-9a-fA-F]+|\d+\.\d+(?:e[-+]?\d+)?|\d{4,}")


def failures(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        rows = samples.latest_failures(study.connection, study.key, _LATEST)
    alike = defaultdict(list)
    for number, reason in rows:
        headline = _headline(reason or "")
        alike[_PARTICULARS.sub("…", headline)].append((number, headline))
    groups = [
        {
            "reason": pattern if len({text for _, text in members}) > 1 else members[0][1],
            "count": len(members),
            "numbers": [number for number, _ in members[:_NUMBERS_SHOWN]],
        }
        for pattern, members in sorted(alike.items(), key=lambda group: -len(group[1]))
    ]
    return {"total": study.row.failed, "grouped": len(rows), "groups": groups}


def _headline(reason: str) -> str:
    """The first line, or the last of a Python traceback."""
    lines = reason.strip().splitlines() or [""]
    return lines[-1 if lines[0].startswith("Traceback") else 0].strip()[:_HEADLINE_LENGTH]
