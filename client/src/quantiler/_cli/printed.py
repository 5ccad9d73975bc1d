"""Results in what a program prints."""

import io
import json
import re
from pathlib import Path
from typing import Any, BinaryIO

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.I | re.ASCII)
_LONGEST_LINE = 256 * 1024
_LONGEST_MATCH = 64 * 1024
_END_BYTES = 4_000


def outcome_in(line: str) -> float | dict[str, Any] | None:
    """The number or the JSON object that is the whole line, if it is one."""
    line = _COLOUR.sub("", line).strip()
    if _NUMBER.fullmatch(line):
        return float(line)
    try:
        return json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        return None


class Output:
    """What is added to a file from now on: one run's part of a trial's log."""

    def __init__(self, file: Path) -> None:
        file.touch()
        self.file = file
        self._start = file.stat().st_size

    def open(self) -> BinaryIO:
        stream = self.file.open("rb")
        stream.seek(self._start)
        return stream

    def end(self) -> str | None:
        with self.open() as stream:
            stream.seek(max(self.file.stat().st_size - _END_BYTES, self._start))
            return stream.read(_END_BYTES).decode(errors="replace").strip() or None

    def last_match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Searched in overlapping pieces of whole lines, so that output of any size will do."""
        last, overlap = None, ""
        with io.TextIOWrapper(self.open(), "utf-8", "replace") as stream:
            while piece := stream.read(16 * _LONGEST_MATCH) + stream.readline(_LONGEST_LINE):
                text = overlap + _COLOUR.sub("", piece)
                for match in pattern.finditer(text):
                    last = match
                overlap = text[-_LONGEST_MATCH:].partition("\n")[2]
        return last


class Lines:
    """Follows a file that another process writes, in bounded memory."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._unfinished = b""

    def read(self, *, to_the_end: bool = False) -> list[str] | None:
        """The next lines that are not blank, or None when there is nothing new."""
        chunk = self._stream.read(_LONGEST_LINE)
        if not chunk and not (to_the_end and self._unfinished):
            return None
        # Progress bars end their lines with a carriage return.
        *lines, rest = re.split(rb"[\r\n]", self._unfinished + (chunk or b"\n"))
        # The mark keeps the tail of an endless line from passing for a number.
        self._unfinished = rest if len(rest) <= _LONGEST_LINE else b"..."
        return [line.decode(errors="replace") for line in lines if line.strip()]
