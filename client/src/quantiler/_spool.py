"""Results on their way to the server: written to disk first, removed once acknowledged.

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
from quantiler._values import plain

Fields = dict[str, Any]

_FORMAT_VERSION = 1
_WAITS = "Trial %d: its result waits in %s, to be sent later. %s"


def folder() -> Path:
    chosen = os.environ.get("QUANTILER_SPOOL_DIR")
    return Path(chosen) if chosen else user_state_path("quantiler", appauthor=False) / "results"


def _path(study: str, number: int) -> str:
    return f"{study_path(study)}/trials/{number}"


def deliver(
    connection: Connection, study_id: str, number: int, params: Fields, result: Fields
) -> dict[str, Any] | None:
    """The trial as the server now has it, or None if the result waits on disk."""
    result = plain(result)
    # The earlier parts of a result go first, so that the trial is whole once the last is in.
    earlier = waiting(f"{study_id}_{number}") if result.get("partial") else []
    file = _keep(connection.url, study_id, number, params, result)
    try:
        _send_all(connection, earlier)
        trial: dict[str, Any] = connection.call("PUT", f"{_path(study_id, number)}/result", result)
    except QuantilerError as error:
        if file is None:
            if not _is_final(error):
                log.error("Trial %d: not delivered and not saved: %s", number, json.dumps(result))
            raise
        if _is_final(error):
            _remove(file)
            raise
        log.warning(_WAITS, number, file, error)
        if isinstance(error, Unavailable):
            return None
        raise
    _remove(file)
    return trial


def keep_for_later(
    connection: Connection, study_id: str, number: int, result: dict[str, Any], cause: Unavailable
) -> None:
    file = _keep(connection.url, study_id, number, {}, plain(result))
    if file is None:
        raise Unavailable(f"{cause} Nor could the result be saved in {folder()}.")
    log.warning(_WAITS, number, file, cause)


def waiting(prefix: str = "*") -> list[Path]:
    """The files of all studies, of one (`ID`) or of a trial (`ID_NUMBER`); a trial's in order."""
    try:
        return sorted(folder().glob(f"{prefix}_*.json"))
    except OSError:
        return []


def flush(connection: Connection, study_id: str = "*") -> int:
    """Send the waiting results of one study, or all that were meant for this server."""
    return _send_all(connection, waiting(study_id), connection.url if study_id == "*" else None)


def _send_all(connection: Connection, files: list[Path], url: str | None = None) -> int:
    delivered = 0
    for file in files:
        record = _read(file)
        if record is None or url not in (None, record["url"]):
            continue
        try:
            _send_late(connection, record)
        except Unavailable:
            raise
        except QuantilerError as error:
            if _is_final(error):
                _set_aside(file, error)
            else:
                log.warning("The result in %s still waits: %s", file, error)
        else:
            _remove(file)
            delivered += 1
    return delivered


def _send_late(connection: Connection, record: Fields) -> None:
    path = _path(record["study"], record["trial"])
    trial = connection.call("GET", path)
    # A study restored from a backup keeps its id, but hands the later numbers out again.
    points = (trial["params"], trial["suggested_params"] or {})
    if not any(record["params"].items() <= point.items() for point in points):
        error = Conflict(f"trial {record['trial']} is now another point")
        error.code = "result_conflict"
        raise error
    connection.call("PUT", f"{path}/result", record["result"])


def _is_final(error: QuantilerError) -> bool:
    """A token can be mended and a study undeleted, but these refusals will not change."""
    is_about_the_result = isinstance(error, Conflict | Invalid) and error.code is not None
    return is_about_the_result or error.code == "trial_not_found"


def _keep(url: str, study_id: str, number: int, params: Fields, result: Fields) -> Path | None:
    record = {"url": url, "study": study_id, "trial": number, "params": params, "result": result}
    name = f"{uuid.UUID(study_id)}_{number}_{time.time_ns()}-{uuid.uuid4().hex[:8]}"
    file = folder() / f"{name}.json"
    draft = file.with_suffix(".tmp")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8") as stream:
            json.dump({"format_version": _FORMAT_VERSION, **record}, stream)
            stream.flush()
            os.fsync(stream.fileno())
        return draft.replace(file)
    except OSError:
        # A read-only home must not stop a result that the server is ready to take.
        _remove(draft)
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
        _set_aside(file, f"the file is damaged ({error})")
        return None


def _set_aside(file: Path, cause: object) -> None:
    with suppress(OSError):
        kept = file.replace(file.with_suffix(".refused"))
        log.warning("The result in %s cannot be delivered: %s", kept, cause)


def _remove(file: Path | None) -> None:
    if file is not None:
        with suppress(OSError):
            file.unlink()
