"""Failed trials, grouped by their causes."""

import re
from collections import defaultdict

from app.storage import samples
from app.studies.context import StudyRef
from app.studies.transactions import reading
from app.studies.views import Document

_LATEST = 500
_NUMBERS_SHOWN = 12
_HEADLINE_LENGTH = 200
_SEARCHED = 1_000
# What differs from trial to trial: paths, addresses, and numbers other than exit codes.
_PARTICULARS = re.compile(
    r"(?:(?<![\w/])/|\b[a-z]:\\)[\w./\\-]+"
    r"|\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b"
    r"|(?P<code>\b(?:code|status|signal|errno) -?\d+)"
    r"|\d+(?:[.,:]\d+)*(?:e[-+]?\d+)?(?: ?(?:[kmgt]i?b|bytes)\b)?",
    re.IGNORECASE,
)
# Every library words this one in its own way, and often far down a long message.
_OUT_OF_MEMORY = re.compile(
    r"out.?of.?memory|\boom\b|oomkill|MemoryError|bad_alloc|resource.?exhausted"
    r"|(?:unable to|cannot|can't|failed to) allocate",
    re.IGNORECASE,
)


def failures(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        rows = samples.latest_failures(study.connection, study.key, _LATEST)
    alike = defaultdict(list)
    for number, reason in rows:
        alike[_cause(reason or "")].append((number, _headline(reason or "")))
    groups = [
        {
            "reason": pattern if len({text for _, text in members}) > 1 else members[0][1],
            "count": len(members),
            "numbers": [number for number, _ in members[:_NUMBERS_SHOWN]],
        }
        for pattern, members in sorted(alike.items(), key=lambda group: -len(group[1]))
    ]
    return {"total": study.row.failed, "grouped": len(rows), "groups": groups}


def _cause(reason: str) -> str:
    if _OUT_OF_MEMORY.search(reason[:_SEARCHED] + " " + reason[-_SEARCHED:]):
        return "Out of memory"
    return _PARTICULARS.sub(lambda found: found["code"] or "…", _headline(reason))


def _headline(reason: str) -> str:
    """The first line, or the last of a Python traceback."""
    lines = reason.strip().splitlines() or [""]
    return lines[-1 if lines[0].startswith("Traceback") else 0].strip()[:_HEADLINE_LENGTH]
