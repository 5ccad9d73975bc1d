"""Finding, creating and restoring studies.

`url` and `token` default to QUANTILER_URL and QUANTILER_TOKEN.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from quantiler._connection import Connection, study_path
from quantiler._definition import with_unknown_descriptors
from quantiler._files import File, upload
from quantiler._listing import Studies
from quantiler._study import Study
from quantiler._text import warn_of


def create_study(
    name: str,
    parameters: Mapping[str, Mapping[str, Any]],
    *,
    url: str | None = None,
    token: str | None = None,
    **definition: Any,
) -> Study:
    """Create a study, or join the one that has this name and the same definition.

    `definition` takes every other field of a study: `direction` or `metrics`, `constraints`,
    `max_trials`, `learn_from`, and so on. `url` and `token` default to QUANTILER_URL and
    QUANTILER_TOKEN.
    """
    return create(Connection(url, token), {"name": name, "parameters": parameters, **definition})


def load_study(name: str, *, url: str | None = None, token: str | None = None) -> Study:
    """Open an existing study by its name or id."""
    return load(Connection(url, token), name)


def list_studies(
    search: str | None = None,
    tag: str | Sequence[str] | None = None,
    *,
    deleted: bool = False,
    url: str | None = None,
    token: str | None = None,
) -> list[Study]:
    """The studies whose name holds `search` and that have the tag or tags, newest first."""
    return find(Connection(url, token), search, tag, deleted)


def undelete_study(id: str, *, url: str | None = None, token: str | None = None) -> Study:
    """Bring back a deleted study, unless it was purged."""
    return undelete(Connection(url, token), id)


def restore_study(
    path: File, name: str | None = None, *, url: str | None = None, token: str | None = None
) -> Study:
    """Load a JSON export as a new study, under its own name or this one."""
    return restore(Connection(url, token), path, name)


def infer_definition(
    path: File, *, url: str | None = None, token: str | None = None, **options: Any
) -> dict[str, Any]:
    """Draft the keywords of `create_study` from a CSV or xlsx file.

    `options` are the server's: `name`, `direction` or `metrics`, `parameters`, `sheet`, ...
    """
    return infer(Connection(url, token), path, options)


def read_descriptors(
    path: File, *, url: str | None = None, token: str | None = None, **options: Any
) -> dict[str, Any]:
    """A categorical parameter with descriptors, from a CSV or xlsx file with a row a choice.

    `options` are the server's: `choices` to take only some rows, `key` for the column of names.
    """
    return described(Connection(url, token), path, options)


def server_status(*, url: str | None = None) -> dict[str, Any]:
    """The server's `version`, and `worker_alive`: without a worker, no model is fitted."""
    return Connection(url).call("GET", "/readyz")


def create(connection: Connection, definition: Mapping[str, Any]) -> Study:
    fields = connection.call("POST", "/studies", with_unknown_descriptors(definition))
    warn_of(fields)
    return _opened(connection, fields)


def load(connection: Connection, name: str) -> Study:
    return _opened(connection, connection.call("GET", study_path(name)))


def find(
    connection: Connection, search: str | None, tag: str | Sequence[str] | None, deleted: bool
) -> Studies:
    pages = connection.pages(
        "/studies", "studies", search=search, tag=tag or None, deleted=deleted or None
    )
    return Studies(Study(connection, fields) for fields in pages)


def undelete(connection: Connection, id: str) -> Study:
    return _opened(connection, connection.call("POST", f"{study_path(id)}/undelete"))


def restore(connection: Connection, file: File, name: str | None) -> Study:
    return Study(
        connection, upload(connection, "/studies/restore", file, {"name": name}, once=True)
    )


def infer(connection: Connection, file: File, options: Mapping[str, Any]) -> dict[str, Any]:
    return upload(connection, "/infer", file, options)["definition"]


def described(connection: Connection, file: File, options: Mapping[str, Any]) -> dict[str, Any]:
    read = upload(connection, "/descriptors", file, options)
    return {"type": "categorical", "choices": read["choices"], "descriptors": read["descriptors"]}


def _opened(connection: Connection, fields: dict[str, Any]) -> Study:
    study = Study(connection, fields)
    study._send_backlog()
    return study
