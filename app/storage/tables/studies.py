"""A former name of `app.storage.schema`."""

from app.storage.schema import definitions, idempotency_records, trials

__all__ = ["definitions", "idempotency_records", "trials"]
