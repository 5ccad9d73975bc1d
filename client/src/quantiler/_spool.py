"""The spool: a result is written to disk before it is sent, and removed once it is acknowledged.

A file names its study by id, never by name, since a name can pass to another study. It holds
no token. Sending one twice is harmless, so processes share the folder without locks.
"""

import json
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from quantiler._connection import Connection, study_path
from quantiler._errors import Conflict, Invalid, QuantilerError, Unavailable
from quantiler._text import log
from quantiler._values import to_jsonable

Fields = dict[str, Any]

_FORMAT_VERSION = 1
_WAITS = "Trial %d: its result waits in %s, to be sent later. %s"


def spool_folder() -> Path:
    """Return the spool's folder."""
    chosen = os.environ.get("QUANTILER_SPOOL_DIR")
    return Path(chosen) if chosen else user_state_path("quantiler", appauthor=False) / "results"


def _path(study: str, number: int) -> str:
    return f"{study_path(study)}/trials/{number}"


def deliver(
    connection: Connection, study_id: str, number: int, params: Fields, result: Fields
) -> dict[str, Any] | None:
    """Send a result, and return the updated trial, or None if the result waits on disk."""
    result = to_jsonable(result)
    # The earlier parts of a result go first, so that the trial is whole once the last is in.
    earlier = spooled_files(f"{study_id}_{number}") if result.get("partial") else []
    file = _write(connection.url, study_id, number, params, result)
    try:
        _send_all(connection, earlier)
        trial: dict[str, Any] = connection.request(
            "PUT", f"{_path(study_id, number)}/result", result
        )
    except QuantilerError as error:
        if file is None:
            if not _is_permanent(error):
                log.error("Trial %d: not delivered and not saved: %s", number, json.dumps(result))
            raise
        if _is_permanent(error):
            _remove(file)
            raise
        log.warning(_WAITS, number, file, error)
        if isinstance(error, Unavailable):
            return None
        raise
    _remove(file)
    return trial


def save_for_later(
    url: str, study_id: str, number: int, result: Fields, cause: Unavailable
) -> None:
    """Spool a result without trying to send it."""
    file = _write(url, study_id, number, {}, to_jsonable(result))
    if file is None:
        raise Unavailable(f"{cause} Nor could the result be saved in {spool_folder()}.")
    log.warning(_WAITS, number, file, cause)


def spooled_files(prefix: str = "*") -> list[Path]:
    """List the files of all studies, one study (`ID`) or one trial (`ID_NUMBER`), in order."""
    try:
        return sorted(spool_folder().glob(f"{prefix}_*.json"))
    except OSError:
        return []


def flush(connection: Connection, study_id: str = "*") -> int:
    """Send the waiting results of one study, or all that were meant for this server."""
    return _send_all(
        connection, spooled_files(study_id), connection.url if study_id == "*" else None
    )


def _send_all(connection: Connection, files: list[Path], url: str | None = None) -> int:
    delivered = 0
    for file in files:
        record = _read(file)
        if record is None or url not in (None, record["url"]):
            continue
        try:
            _resend(connection, record)
        except Unavailable:
            raise
        except QuantilerError as error:
            if _is_permanent(error):
                _mark_refused(file, error)
            else:
                log.warning("The result in %s still waits: %s", file, error)
        else:
            _remove(file)
            delivered += 1
    return delivered


def _resend(connection: Connection, record: Fields) -> None:
    path = _path(record["study"], record["trial"])
    trial = connection.request("GET", path)
    # A study restored from a backup keeps its id, but hands the later numbers out again.
    points = (trial["params"], trial["suggested_params"] or {})
    if not any(record["params"].items() <= point.items() for point in points):
        error = Conflict(f"trial {record['trial']} is now another point")
        error.code = "result_conflict"
        raise error
    connection.request("PUT", f"{path}/result", record["result"])


def _is_permanent(error: QuantilerError) -> bool:
    """Return whether a retry is useless. A token can be replaced, and a study undeleted."""
    is_about_the_result = isinstance(error, Conflict | Invalid) and error.code is not None
    return is_about_the_result or error.code == "trial_not_found"


def _write(url: str, study_id: str, number: int, params: Fields, result: Fields) -> Path | None:
    if result.get("unusual_scale") == "refuse":  # Later there is nobody to ask.
        result = result | {"unusual_scale": "hold"}
    record = {"url": url, "study": study_id, "trial": number, "params": params, "result": result}
    name = f"{uuid.UUID(study_id)}_{number}_{time.time_ns()}-{uuid.uuid4().hex[:8]}"
    file = spool_folder() / f"{name}.json"
    temporary = file.with_suffix(".tmp")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with temporary.open("w", encoding="utf-8") as stream:
            stream.write(json.dumps({"format_version": _FORMAT_VERSION, **record}))
            stream.flush()
            os.fsync(stream.fileno())
        return temporary.replace(file)
    except OSError:
        # A read-only home must not stop a result that the server is ready to take.
        _remove(temporary)
        return None


def _read(file: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(file.read_bytes())
        if record["format_version"] > _FORMAT_VERSION:
            return None
        return {name: record[name] for name in ("url", "study", "trial", "params", "result")}
    except OSError:
        return None  # Another process has just delivered it.
    except (ValueError, KeyError, TypeError) as error:
        _mark_refused(file, f"the file is damaged ({error})")
        return None


def _mark_refused(file: Path, cause: object) -> None:
    with suppress(OSError):
        kept = file.replace(file.with_suffix(".refused"))
        log.warning("The result in %s cannot be delivered: %s", kept, cause)


def _remove(file: Path | None) -> None:
    if file is not None:
        with suppress(OSError):
            file.unlink()
