"""An import's report, or its refusal."""

from typing import Any

from app.domain.errors import Invalid, ResultConflict
from app.exchange.importing.points import PointReader
from app.exchange.options import ImportOptions
from app.exchange.reports import ImportReport

PREVIEWED = 20


def report_of(
    reader: PointReader, options: ImportOptions, added: int, updated: int = 0, **fields: Any
) -> ImportReport:
    """Raises if there are problems that the caller did not ask to skip."""
    findings = reader.findings
    report = ImportReport(
        **reader.columns.layout,
        **findings.reported(),
        **fields,
        imported=added + updated,
        added=added,
        updated=updated,
        unchanged=findings.left_out["unchanged"],
        without_result=findings.left_out["without_result"],
        filtered=reader.columns.filtered,
        skipped=len(findings.bad_rows),
        dry_run=options.dry_run,
        decimal=reader.notation.mark,
    )
    if report.problem_count and options.on_invalid == "refuse":
        only_conflicts = findings.conflict_count == report.problem_count
        detail = f"Nothing was imported: {findings.summary()}. `on_invalid=skip` imports the rest."
        raise (ResultConflict if only_conflicts else Invalid)(
            f"{detail} {reader.table.doubt or ''}".strip(),
            **report.model_dump() | {"imported": 0, "added": 0, "updated": 0},
        )
    return report
