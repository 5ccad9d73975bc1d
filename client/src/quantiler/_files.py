"""Files in and out, and catalogues."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from quantiler._connection import Connection
from quantiler._errors import Invalid, QuantilerError
from quantiler._handle import Handle
from quantiler._text import warn_of
from quantiler._values import plain, points_in, without_none

File = str | os.PathLike[str] | BinaryIO

FORMATS = ("csv", "xlsx", "json")
FILE_SECONDS = 900.0


class Files(Handle):
    def import_file(self, path: File, **options: Any) -> dict[str, Any]:
        """Add a CSV or xlsx file's rows as trials, or complete the trials that they name.

        `options` are the server's: `dry_run=True`, `columns={"T (°C)": "temperature"}`,
        `into="catalogue"`, and so on. Returns the report, and logs its warnings.
        """
        self._send_backlog()
        once = bool(options.get("allow_repeats"))
        return upload(self._connection, self._path("/import"), path, options, once=once)

    def import_descriptors(
        self, path: File, parameter: str | None = None, **options: Any
    ) -> dict[str, Any]:
        """Give a categorical's choices the numbers in a file that has a row for each.

        `add_choices=True` makes the other rows new choices. Returns the server's report.
        """
        query = {"parameter": parameter, **options}
        report = upload(self._connection, self._path("/descriptors"), path, query)
        self._refresh()
        return report

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        state: str | Sequence[str] | None = None,
        decimal: str | None = None,
    ) -> None:
        """Write the trials as CSV or xlsx, or the whole study as JSON, by the path's ending."""
        file = Path(path).expanduser()
        write_whole(file, self._exported(format or format_of(file), state, decimal))

    def catalogue(self) -> list[dict[str, Any]]:
        """The points that may be suggested, in a study with `catalogue=True`."""
        return list(self._pages("/catalogue", "points"))

    def add_to_catalogue(self, points: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        """List points, or the rows of a DataFrame, all or none. Returns the server's counts."""
        return self._call("POST", "/catalogue", {"points": points_in(points)}, timeout=FILE_SECONDS)

    def remove_from_catalogue(
        self, points: Iterable[Mapping[str, Any]] | None = None, *, all: bool = False
    ) -> dict[str, Any]:
        """Withdraw these points, or with `all` every one. Their trials stay."""
        body = without_none(points=None if points is None else points_in(points), all=all or None)
        return self._call("POST", "/catalogue/remove", body, timeout=FILE_SECONDS)

    def _exported(self, kind: str, state: str | Sequence[str] | None, decimal: str | None) -> bytes:
        self._send_backlog()
        query = {"format": kind, "state": state or None, "decimal": decimal}
        path = self._path("/export")
        return self._connection.send("GET", path, query=query, timeout=FILE_SECONDS).content


def format_of(file: Path) -> str:
    ending = file.suffix.lower()[1:]
    return ending if ending in FORMATS else "csv"


def upload(
    connection: Connection, path: str, file: File, query: Mapping[str, Any], *, once: bool = False
) -> dict[str, Any]:
    """`once` is for a request that is not safe to repeat."""
    try:
        if isinstance(file, str | os.PathLike):
            content = Path(file).expanduser().read_bytes()
        else:
            content = file.read()
    except OSError as error:
        raise Invalid(f"cannot read {file}: {error.strerror}") from None
    # Lists of names travel as JSON text, as mappings do.
    options = {k: json.dumps(v) if isinstance(v, list) else v for k, v in plain(query).items()}
    answer: dict[str, Any] = connection.call(
        "POST",
        path,
        content=content,
        media_type="application/octet-stream",
        query={name: value for name, value in options.items() if value is not False},
        timeout=FILE_SECONDS,
        retry_seconds=0 if once else None,
    )
    warn_of(answer)
    return answer


def write_whole(file: Path, content: bytes) -> None:
    target = file.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if target.exists() and not target.is_file():  # A pipe or a device cannot be replaced.
            target.write_bytes(content)
            return
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise QuantilerError(f"cannot write {file}: {error.strerror}") from None
