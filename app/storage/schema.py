"""The tables. Their names carry a prefix, so that other tools can share the database."""

from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

from app.domain.trials import TrialState
from app.storage.columns import JsonText, Moment
from app.storage.rows import CandidateList, Counters, ModelStatus, StudyRow, TrialRow

PREFIX = "quantiler_"
VERSION_TABLE = PREFIX + "schema_version"

metadata = MetaData()

_TYPES = {int: BigInteger, float: Double, bool: Boolean, str: Text, datetime: Moment}


def _table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(PREFIX + name, metadata, *parts, **options)


def _study_table(name: str, *parts: Any) -> Table:
    """Return a table whose rows belong to a study, and are deleted with it."""
    study = ForeignKey(f"{PREFIX}studies.key", ondelete="CASCADE")
    return _table(name, _key("study_key", BigInteger, study), *parts)


def _key(name: str, *parts: Any) -> Column[Any]:
    return Column(name, *parts, primary_key=True, autoincrement=False)


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _columns_of(row: type, *without: str) -> list[Column[Any]]:
    """Return a column for each field of the class. What is no scalar is stored as JSON."""
    columns: list[Column[Any]] = []
    for name, hint in get_type_hints(row, include_extras=True).items():
        kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        if name not in without:
            columns.append(Column(name, _TYPES.get(kinds[0], JsonText), nullable=NoneType in kinds))
    return columns


def _index(name: str, *columns: str, where: str | None = None, unique: bool = False) -> Index:
    clause = None if where is None else text(where)
    return Index(
        PREFIX + name, *columns, unique=unique, postgresql_where=clause, sqlite_where=clause
    )


studies = _table(
    "studies",
    # SQLite numbers rows by itself only for a column of exactly this type.
    Column("key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    *_columns_of(StudyRow, "key", "counters", "model"),
    *_columns_of(Counters),
    *_columns_of(ModelStatus),
    CheckConstraint(
        " + ".join(TrialState) + " = next_number", name=PREFIX + "studies_counts_add_up"
    ),
    _index("studies_by_id", "id", unique=True),
    _index("studies_by_name", "name", unique=True, where="deleted_at IS NULL"),
    _index("studies_to_expire", "next_expiry_at", where="next_expiry_at IS NOT NULL"),
    _index("studies_to_fit", "fit_due_at", where="fit_due_at IS NOT NULL"),
    _index("studies_to_analyze", "analysis_due_at", where="analysis_due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

# Every definition that a study has had; the earliest is the original.
definitions = _study_table(
    "definitions",
    _key("digest", Text),
    *_required(JsonText, "document"),
    Column("large_fields", JsonText),  # the parameter, field and digest of each that is left null
    *_required(Moment, "created_at"),
)

# Descriptors and long lists of choices, stored once for all of a study's definitions.
large_fields = _study_table("large_fields", _key("digest", Text), *_required(Text, "value"))

trials = _study_table(
    "trials",
    _key("number", BigInteger),
    *_columns_of(TrialRow, "study_key", "number"),
    CheckConstraint("state <> 'completed' OR metrics IS NOT NULL", name=PREFIX + "trials_result"),
    CheckConstraint("state = 'running' OR lease_expires_at IS NULL", name=PREFIX + "trials_lease"),
    _index("trials_by_state", "study_key", "state", "number"),
    _index("trials_by_change", "study_key", "updated_at", "number"),
    _index("trials_by_point", "point_key", "study_key"),
    _index("trials_by_suggestion", "suggested_key", "study_key", where="suggested_key IS NOT NULL"),
    _index("trials_by_value", "study_key", "value", "number", where="value IS NOT NULL"),
    _index("trials_without_value", "study_key", "number", where="value IS NULL"),
    _index("trials_by_loss", "study_key", "loss", "number", where="loss IS NOT NULL"),
    _index("trials_lacking_metrics", "study_key", "number", where="lacks_metrics"),
    _index("trials_unconfirmed", "study_key", "number", where="unconfirmed IS NOT NULL"),
    _index("trials_by_block", "study_key", "block", where="block IS NOT NULL"),
    _index("trials_confirming", "study_key", "number", where="confirmation IS NOT NULL"),
    _index("trials_by_client", "study_key", "client_id", "state", where="client_id IS NOT NULL"),
    _index("trials_leased", "study_key", "lease_expires_at", where="lease_expires_at IS NOT NULL"),
)

# Learning curves.
progress = _study_table(
    "progress",
    _key("number", BigInteger),
    _key("step", BigInteger),
    *_required(JsonText, "metrics"),
    *_required(Moment, "reported_at"),
)

# What the study's rule of early stopping noted of each trial at each rung.
rungs = _study_table(
    "rungs", _key("rung", BigInteger), _key("number", BigInteger), *_required(JsonText, "losses")
)

# The only points that a study with a catalogue may suggest, in the order that they were added.
catalogue = _study_table(
    "catalogue",
    _key("position", BigInteger),
    *_required(Text, "point_key"),
    *_required(JsonText, "params"),
    _index("catalogue_by_point", "study_key", "point_key", unique=True),
)

# What a request did, so that sending it again does nothing more.
idempotency_records = _study_table(
    "idempotency_records",
    _key("key", Text),
    *_required(Text, "request_digest"),
    *_required(JsonText, "answer"),
    Column("expires_at", Moment),
    _index("idempotency_records_by_expiry", "expires_at"),
)

# The lists for requests with options. The default list is a column of the study's row.
candidate_lists = _study_table(
    "candidate_lists", _key("digest", Text), *_columns_of(CandidateList, "digest")
)

candidates = _study_table(
    "candidates",
    _key("digest", Text),
    _key("rank", BigInteger),
    *_required(JsonText, "params"),
    *_required(Text, "point_key", "rule"),
    Column("prediction", JsonText),
)

analyses = _study_table("analyses", *_required(Text, "analysis"))

# What other studies can learn from this one. Null while it has too few results.
summaries = _study_table(
    "summaries", *_required(BigInteger, "history_version", "results"), Column("summary", Text)
)

# A bandit's moments, over rewards: the goal with higher better.
arms = _study_table(
    "arms",
    _key("position", BigInteger),
    *_required(Text, "point_key"),
    *_required(JsonText, "params"),
    *_required(BigInteger, "pulls", "pending", "failures"),
    *_required(Double, "mean", "squares"),
    Column("best", Double),
    Column("best_number", BigInteger),
    Column("prediction", JsonText),
    _index("arms_by_point", "study_key", "point_key", unique=True),
)

# Apart from `studies`, whose rows are locked by every request to a busy study. A foreign key would
# make a claim wait for a purge, and then fail.
fit_leases = _table(
    "fit_leases",
    _key("study_key", BigInteger),
    *_required(Text, "worker_id"),
    *_required(BigInteger, "abandoned"),  # by how many workers in a row
    *_required(Moment, "expires_at"),
)

workers = _table(
    "workers",
    _key("id", Text),
    *_required(Moment, "alive_until"),
    *_required(JsonText, "statistics"),
)

tokens = _table(
    "tokens",
    _key("digest", Text),
    *_required(Text, "name", "scope", "prefix"),
    *_required(Moment, "created_at"),
    Column("revoked_at", Moment),
    _index("tokens_by_name", "name", unique=True, where="revoked_at IS NULL"),
)
