"""Lab workbooks, and files that only look like workbooks."""

import datetime
import io
import random
import re
import zipfile

import pytest
import xlsxwriter

from app.domain.errors import QuantilerError
from app.exchange.headers import HeaderMatcher
from app.exchange.options import ReadingOptions
from app.exchange.table import Table
from app.exchange.xlsx_reader import read_workbook
from tests.exchange.files import YIELD, book_of, saved, with_part
from tests.support.study import UNIT, refused

PARAMETERS = {
    "Lipid (µg/well)": {"type": "float", "low": 0, "high": 10},
    "Reagent": {"type": "categorical", "choices": ["DIPEA", "C#CC(=O)O"]},
}
BOOK = "xl/workbook.xml"
SMALL = saved(book_of(["x", "value"], [0.5, 1]))


def lab_workbook():
    book = book_of(["Notes on the screen"])
    for number in range(2, 13):
        book.create_sheet(f"Plate {number}").append(["Reagent", "Supplier"])
    sheet = book["Plate 3"]
    sheet.delete_rows(1)
    for row in (
        ["Screen of 3 March"],
        ["Lipid (µg/well) ", "Reagent  ", "Yield", "Date"],
        ["=2*1.25", "DIPEA", 0.62, datetime.date(2026, 3, 3)],
        [1, "Hünig's base", "~90%"],
        [2, "C#CC(=O)O", "-"],
        [3, None, 0.07],
    ):
        sheet.append(row)
    sheet["C3"].number_format = "0%"
    sheet.merge_cells("B5:B6")
    return saved(book)


def calculated(content):
    def with_value(xml):
        assert "</f><v />" in xml or "</f><v></v>" in xml
        return xml.replace("<v />", "<v>2.5</v>").replace("<v></v>", "<v>2.5</v>")

    return with_part(content, with_value, "xl/worksheets/sheet3.xml")


def test_a_lab_workbook_loses_no_row_silently(new_study):
    study, content = new_study(PARAMETERS, metrics=YIELD), calculated(lab_workbook())
    assert study.problems(content) == [(4, "Yield", "~90%"), (4, "Reagent", "Hünig's base")]
    report = study.load(content, values={"~90%": 0.9, "Reagent": {"hünig's base": "DIPEA"}})
    assert (report["sheet"], report["header_row"], len(report["sheets"])) == ("Plate 3", 2, 12)
    assert "row 5: no result, so not imported" in report["warnings"]
    assert [(*x["params"].values(), x["value"]) for x in study.trials()] == [
        (2.5, "DIPEA", 0.62),
        (1, "DIPEA", 0.9),
        (3, "C#CC(=O)O", 0.07),
    ]
    assert study.trial(0)["metadata"] == {"Date": "2026-03-03"}


def test_cells_that_hide_a_missing_number_are_refused(new_study):
    book = book_of(["x", "value"], [0.1, "=A2*2"], [0.2, "#DIV/0!"], [datetime.date(2026, 5, 1), 1])
    assert new_study().problems(saved(book)) == [
        (2, "value", "=…"),
        (3, "value", "#DIV/0!"),
        (4, "x", "2026-05-01"),
    ]


def test_where_two_sheets_fit_one_must_be_named(new_study):
    study, book = new_study(), book_of(["x", "value"], [0.5, 1])
    book.copy_worksheet(book.active)["B2"] = 2
    assert "'Sheet', 'Sheet Copy'" in refused(study.send(saved(book)), 422, "invalid")
    assert "Did you mean" in refused(study.send(saved(book), sheet="Shet"), 422, "invalid")
    study.load(saved(book), sheet="sheet copy")
    study.load(saved(book), sheet=1)
    assert study.values() == [2, 1]


def test_a_sheet_costs_what_it_holds_whatever_size_it_claims(new_study):
    far = '<row r="1048576"><c r="A1048576"><v>1</v></c><c><v>2</v></c><c r="XFD1048576"/></row>'
    content = with_part(
        SMALL,
        lambda xml: xml.replace("A1:B2", "A1:XFD1048576").replace(
            "</sheetData>",
            far + '</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>',
        ),
    )
    assert [row["row"] for row in new_study().load(content)["preview"]] == [2, 1048576]


def written_by_xlsxwriter(fill):
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "value"])
        sheet.write_column(1, 0, [0.1, 0.2, 0.3])
        fill(book, sheet)
    return output.getvalue()


def test_the_zero_that_stands_in_for_a_formulas_value_is_refused(new_study):
    def fill(_, sheet):
        sheet.write_formula("B2", "=A2*6")
        sheet.write_formula("B3", "=A3*3", value=0.6)
        sheet.write_number("B4", 0)

    study, content = new_study(), written_by_xlsxwriter(fill)
    assert study.problems(content) == [(2, "value", "=…")]
    study.load(with_part(content, lambda xml: xml.replace("fullCalcOnLoad", "forceFullCalc"), BOOK))
    assert study.values() == [0, 0.6, 0]


def test_local_dates_and_raised_digits_are_not_taken_for_numbers(new_study):
    def fill(book, sheet):
        sheet.write_number("B2", 46082, book.add_format({"num_format": 31}))
        sheet.write_number("B3", 46082, book.add_format({"num_format": 57}))
        sheet.write_rich_string("B4", "10", book.add_format({"font_script": 1}), "5")

    problems = new_study().problems(written_by_xlsxwriter(fill))
    assert [value for _, _, value in problems] == ["2026-03-01", "2026-03-01", "10⁵"]


def strict(xml):
    for name in ("spreadsheetml/", "officeDocument/"):
        xml = xml.replace(f"schemas.openxmlformats.org/{name}2006/", f"purl.oclc.org/ooxml/{name}")
    return xml


@pytest.mark.parametrize(
    "change",
    [
        strict,
        lambda xml: xml.replace('<family val="2"', '<family val="99"'),
        lambda xml: re.sub(' r="[A-Z]*[0-9]+"', "", xml),
        lambda xml: re.sub(
            '<c r="B2".*?</c>', '<c t="inlineStr"><v>1</v><is><t>1</t></is></c>', xml
        ),
    ],
    ids=["strict", "flawed font", "no addresses", "value given twice"],
)
def test_other_writers_ways_give_the_same_trial(new_study, change):
    content = SMALL
    for path in zipfile.ZipFile(io.BytesIO(SMALL)).namelist():
        content = with_part(content, change, path)
    (row,) = new_study().load(content)["preview"]
    assert (row["params"], row["metrics"]) == ({"x": 0.5}, {"value": 1})


def with_rows(rows):
    return with_part(SMALL, lambda xml: xml.replace("</sheetData>", rows + "</sheetData>"))


ENTITY = '<!DOCTYPE w [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]>'
UNREASONABLE = {
    "over-compressed": (lambda: with_rows(" " * 8_000_000), 413, "unpack to"),
    "far to the right": (lambda: with_rows('<row><c r="XFD3"><v>1</v></c></row>'), 413, "columns"),
    "sparse": (lambda: with_rows('<row><c r="EZZ3"><v>1</v></c></row>' * 3000), 413, "cells"),
    "entities": (lambda: with_part(SMALL, lambda xml: ENTITY + xml), 422, "entities"),
    "bzip2": (lambda: with_part(SMALL, str, compression=zipfile.ZIP_BZIP2), 422, "damaged"),
    "cut short": (lambda: SMALL[:-200], 422, "damaged"),
    "another zip": (
        lambda: with_part(SMALL, lambda _: "<a/>", "_rels/.rels"),
        422,
        "no xlsx",
    ),
    "long csv": (lambda: b"x,value\n" + b"\n" * 2_000_001, 413, "lines"),
    "wide csv": (lambda: b"x,value" + b",a" * 5000, 413, "columns"),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", UNREASONABLE)
def test_unreasonable_files_are_refused(kind):
    make, status, words = UNREASONABLE[kind]
    with pytest.raises(QuantilerError, match=words) as refusal:
        Table(make(), ReadingOptions(), HeaderMatcher((), (), ()))
    assert refusal.value.status == status


@pytest.mark.slow
def test_damage_anywhere_is_a_refusal_or_harmless():
    random_ = random.Random(0)
    parts = zipfile.ZipFile(io.BytesIO(SMALL)).namelist()

    def garbled(text):
        place = random_.randrange(len(text))
        return text[:place] + random_.choice('9-x"<') + text[place + 1 :]

    refusals = 0
    for attempt in range(300):
        if attempt % 2:
            content = bytearray(SMALL)
            content[random_.randrange(4, len(content))] = random_.randrange(256)
        else:
            content = with_part(SMALL, garbled, random_.choice(parts))
        try:
            for sheet in read_workbook(bytes(content)):
                sheet.read(None)
        except QuantilerError:
            refusals += 1
    assert 0 < refusals < 300


SECONDS = [5400, 93_600, 1.5]


def with_durations(code, name="duration", values=tuple(each / 86_400 for each in SECONDS)):
    book = book_of(["x", "value", name], *([n / 10, n, each] for n, each in enumerate(values)))
    for (cell,) in book.active["C2:C9"]:
        cell.number_format = code
    return saved(book)


@pytest.mark.parametrize("code", ["[hh]:mm:ss", "[h]:mm", "h:mm:ss.0", "[mm]:ss", "0"])
def test_durations_are_seconds_however_they_are_shown(new_study, code):
    """pandas writes a duration as days, in the format `0`."""
    costed = new_study(cost="duration")
    costed.load(with_durations(code))
    assert [trial["cost"] for trial in costed.trials()] == SECONDS
    timed = new_study(metrics={"value": {}, "fit_time": {"goal": "minimize"}})
    timed.load(with_durations(code, "fit_time"))
    assert timed.values() == SECONDS


def test_a_duration_takes_the_unit_in_its_name_and_no_unit_is_guessed(new_study):
    minutes = {"type": "float", "low": 0, "high": 2000}
    study = new_study({"x": UNIT, "Time (min)": minutes})
    study.load(with_durations("[h]:mm:ss", "Time (min)"))
    assert [trial["params"]["Time (min)"] for trial in study.trials()] == [90, 1560, 0.025]
    assert len(new_study({"x": UNIT, "Time": minutes}).problems(with_durations("[h]", "Time"))) == 3
    unclear = with_durations("0", values=[1.5, 12.25])
    assert "may be seconds, or days" in refused(
        new_study(cost="duration").send(unclear), 422, "invalid"
    )
