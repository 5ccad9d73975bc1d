"""The formatting that changes what a cell means: percentages, dates and superscripts."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.xml.constants import SHEET_MAIN_NS

from app.exchange.formats.xlsx_package import Package

MAIN = f"{{{SHEET_MAIN_NS}}}"
# ECMA-376, 18.8.30: the dates and times of East Asian and Thai locales, which openpyxl lacks.
_LOCAL_DATES = dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 82)], "yyyy-mm-dd")
_LITERALS_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_IS_RAISED = f"{MAIN}rPr/{MAIN}vertAlign[@val='superscript']"


class Style(NamedTuple):
    is_percent: bool = False
    is_date: bool = False
    is_verbatim: bool = False


PLAIN = Style()


def read_styles(package: Package, path: str) -> dict[int, Style]:
    """By the number that cells refer to."""
    codes, styles = BUILTIN_FORMATS | _LOCAL_DATES, {}
    lists = ("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxf")
    for listed in package.elements(path, [MAIN + each for each in lists]):
        if listed.tag == MAIN + "numFmts":
            codes |= {int(x.attrib["numFmtId"]): x.attrib["formatCode"][:255] for x in listed}
        elif listed.tag == MAIN + "cellXfs":
            styles = {index: _style(each, codes) for index, each in enumerate(listed)}
    return styles


def _style(element: Element, codes: dict[int, str]) -> Style:
    code = codes.get(int(element.get("numFmtId", 0)), "General")
    is_percent = "%" in _LITERALS_IN_FORMAT.sub("", code)
    return Style(is_percent, is_date_format(code), element.get("quotePrefix") in ("1", "true"))


def shown_text(string: Element) -> str:
    """Its runs, joined so that 10 with a raised 5 is not 105."""
    text = string.findtext(MAIN + "t", "")
    for run in string.findall(MAIN + "r"):
        piece = run.findtext(MAIN + "t", "")
        is_power = text[-1:].isdigit() and run.find(_IS_RAISED) is not None
        text += piece.translate(_RAISED) if is_power else piece
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
