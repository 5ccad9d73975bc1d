"""Idempotency keys. The study's lock orders racing retries, so the second finds the record."""

from typing import Any

from app.domain.errors import Invalid
from app.storage import idempotency
from app.studies.context import StudyContext
from app.studies.definitions import digest_of

_LIFETIME_SECONDS = 24 * 3600


class IdempotencyKey:
    """A request's key and content. Without a key, it finds and keeps nothing."""

    def __init__(self, key: str | None, request: object) -> None:
        self._key = key and "request:" + digest_of(key)
        self._request_digest = digest_of(request) if key else ""

    def earlier_answer(self, study: StudyContext) -> Any:
        """Return what was kept under the key, or None. Raises `Invalid` for another request's."""
        found = self._key and idempotency.find(study.connection, study.key, self._key)
        if not found:
            return None
        if found.request_digest != self._request_digest:
            raise Invalid("Idempotency-Key: was used for another request; send a new key.")
        return found.answer

    def keep(self, study: StudyContext, answer: Any) -> None:
        """Store the answer under the key for a day."""
        if self._key:
            until = study.after(_LIFETIME_SECONDS)
            idempotency.add(
                study.connection, study.key, self._key, self._request_digest, answer, until
            )
