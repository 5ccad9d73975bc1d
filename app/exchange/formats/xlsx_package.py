"""The zip archive that a workbook is, held to the limits on size before any of it is parsed."""

import io
import zipfile
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser

from app.domain.errors import Invalid, TooLarge

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_COMPRESSION = 100
"""Real sheets shrink about tenfold. Small files are not held to this."""
_SMALL_BYTES = 4 * 2**20
_MAX_PARTS = 10_000
_MAX_HELD_BYTES = 16 * 2**20
"""How much XML may be in memory as elements, which take twenty times the room."""
_MAX_ELEMENTS = 4_000_000
"""Rows or distinct strings of one part. An emptied element still takes a little room."""
_CHUNK = 2**18
# Excel's "Strict Open XML" differs in these namespaces; openpyxl knows only the usual ones.
_STRICT, _USUAL = b"http://purl.oclc.org/ooxml/", b"http://schemas.openxmlformats.org/"
_NAMESPACES = [b"spreadsheetml/%smain", b"officeDocument/%srelationships"]


def damaged() -> Invalid:
    return Invalid("The workbook is damaged or cut short. Open it, and save it again as xlsx.")


class Package(zipfile.ZipFile):
    def __init__(self, data: bytes) -> None:
        if data.count(b"PK\x01\x02") > _MAX_PARTS:
            raise TooLarge(f"The workbook has more than {_MAX_PARTS:,} parts.")
        super().__init__(io.BytesIO(data))
        parts = self.infolist()
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        # `zipfile` reads no further than the declared sizes, so they can be relied on.
        unpacked = sum(part.file_size for part in parts)
        limit = min(MAX_UNPACKED_BYTES, max(_SMALL_BYTES, MAX_COMPRESSION * len(data)))
        if unpacked > limit:
            raise TooLarge(
                f"The workbook's {len(data):,} bytes unpack to {unpacked:,}, over the limit of "
                f"{limit:,}. Save the sheet as CSV."
            )
        if {part.compress_type for part in parts} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise damaged()

    def __contains__(self, path: str) -> bool:
        return path.lower() in self._parts

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        """A part that openpyxl parses whole."""
        if self._parts[name.lower()].file_size > _MAX_HELD_BYTES:
            raise damaged()
        return b"".join(self._chunks(name))

    def elements(self, path: str, tags: Collection[str]) -> Iterator[Element]:
        """Those with one of the tags, as they stream by. Each is emptied once it has been used."""
        parser: Any = XMLPullParser()
        held = count = 0
        for chunk in self._chunks(path):
            held += len(chunk)
            if held > _MAX_HELD_BYTES:
                raise damaged()
            if count > _MAX_ELEMENTS:
                raise TooLarge(f"The workbook has more than {_MAX_ELEMENTS:,} rows or texts.")
            parser.feed(chunk)
            for _, element in parser.read_events():
                if element.tag in tags:
                    yield element
                    element.clear()
                    held, count = 0, count + 1
        parser.close()

    def _chunks(self, path: str) -> Iterator[bytes]:
        with self.open(self._parts[path.lower()]) as part:
            while chunk := part.read(_CHUNK):
                if b"<!DOCTYPE" in chunk:
                    raise Invalid("The workbook declares XML entities, as no spreadsheet does.")
                for each in _NAMESPACES:
                    chunk = chunk.replace(_STRICT + each % b"", _USUAL + each % b"2006/")
                yield chunk
