"""CSV as people and their programs save it."""

import csv
import io
import json

import pytest

from tests.exchange.files import REACTIONS, SAMPLES, YIELD, FileStudy, rows_of
from tests.support.study import UNIT, ok, refused

CLEAN = (SAMPLES / "reactions.csv").read_text("utf-8")
CELLS = list(csv.reader(io.StringIO(CLEAN)))
WIDE = {"x": {"type": "float", "low": 0, "high": 5000}}


def written(rows=CELLS, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


def changed(change, columns=range(6)):
    return [[change(x) if i in columns else x for i, x in enumerate(row)] for row in CELLS]


EUROPEAN = written(changed(lambda x: x.replace(".", ",")), delimiter=";")
SAVED_AS = {
    "european excel": EUROPEAN.encode("cp1252"),
    "joined with marks": "".join("\ufeff" + written([CELLS[0], row]) for row in CELLS[1:]),
    "markdown": written([CELLS[0], [":---"] * 7, *CELLS[1:]], delimiter="|"),
    "thousands": EUROPEAN.replace("1250,5", "1.250,5").replace("true", "WAHR"),
    "declared separator": "sep=;\r\n" + EUROPEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": written(delimiter="\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "pipes": written(delimiter="|"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "upper case": written(changed(str.upper)),
    "stray spaces": written(changed(lambda x: f" {x}\xa0", range(7))),
    "title and empty rows": "Screen 4; March, 2026\n,,,\n\n" + CLEAN.replace("\n6", "\n,,\n\n6"),
    "columns reversed": written([row[::-1] for row in CELLS]),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "two files joined": CLEAN.replace("\n-10", f"\n{CLEAN.splitlines()[0]}\n-10"),
    "typed by hand": CLEAN.replace("-10", "−10").replace("0.62", "62 %").replace("false", "No"),
    "greek mu": CLEAN.replace("µ", "μ").replace("0.0005", "5E-04").replace(",3,", ",3.0,"),
}


@pytest.fixture(scope="module")
def clean(api):
    study = FileStudy(api.http, REACTIONS, metrics=YIELD)
    study.load(CLEAN)
    return study


def test_a_clean_file_gives_typed_trials_and_metadata(clean):
    trials = clean.trials()
    assert json.dumps(list(trials[1]["params"].values())) == '[60.0, 1250.5, 2, "NA", false]'
    assert clean.values() == [0.62, 0.085, 0.9, 0.47]
    notes = [trial["metadata"].get("Chemist") for trial in trials]
    assert notes == ["Zoë", 'first, then "second"', None, "night shift"]
    assert {trial["source"] for trial in trials} == {"user"}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_it_is_saved_it_gives_the_same_trials(new_study, clean, form):
    study = new_study(REACTIONS, metrics=YIELD)
    study.load(SAVED_AS[form])
    assert study.facts() == clean.facts()
    assert clean.load(SAVED_AS[form])["unchanged"] == 4


def test_another_encoding_can_be_named(new_study):
    study = new_study({"доза": UNIT})
    content = "доза,value\n0.5,1\n".encode("cp1251")
    assert "доза" in refused(study.send(content), 422, "invalid")
    assert "nonsense" in refused(study.send(content, encoding="nonsense"), 422, "invalid")
    assert study.load(content, encoding="cp1251")["imported"] == 1


@pytest.mark.parametrize(
    ("content", "cell"),
    [
        ("x;value\n1.234;2\n", "1.234"),
        ("x;value\n1,234;2\n", "1,234"),
        ('x,value\n"1,234",2\n', "1,234"),
        ('x,value\n1.234,"0,5"\n', "1.234"),
        ("x;value\n1.234;0,5\n1;0.5\n", "1.234"),
    ],
)
def test_a_number_with_two_readings_is_refused(new_study, content, cell):
    assert new_study(WIDE).problems(content) == [(2, "x", cell)]


@pytest.mark.parametrize(
    ("content", "options", "x"),
    [
        ("x;value\n1.234;2\n", {"decimal": "."}, 1.234),
        ("x;value\n1.234;2\n", {"decimal": ","}, 1234),
        ("x;value\n1.234;0,5\n", {}, 1234),
        ("x;value\n1,234;0,5\n", {}, 1.234),
        ("x,value\n1.234,2\n", {}, 1.234),
        ('x,value\n"1,234",0.5\n', {}, 1234),
    ],
)
def test_the_file_or_an_option_settles_the_decimal_mark(new_study, content, options, x):
    assert new_study(WIDE).load(content, **options)["preview"][0]["params"] == {"x": x}


def test_percentages_beside_plain_numbers_need_a_decision(new_study):
    study, content = new_study(), "x,value\n0.1,57%\n0.2,55\n"
    assert study.problems(content) == [(2, "value", "57%")]
    study.load(content, percent="points")
    assert study.values() == [57, 55]
    assert study.problems("x,value\n0.3,60%\n") == [(2, "value", "60%")]


def test_every_problem_is_listed_and_skip_imports_the_rest(new_study):
    study = new_study({"n": {"type": "int", "low": 1, "high": 9}, "base": REACTIONS["Base"]})
    content = "n,base,value\n1,NA,1\n1.5,K2C03,2\n,NA,3\n2,NA,≥90%\n3,NA,inf\n4,NA,0,5\n5,NA,10²\n"
    assert study.problems(content) == [
        (3, "n", "1.5"),
        (3, "base", "K2C03"),
        (4, "n", None),
        (5, "value", "≥90%"),
        (6, "value", "inf"),
        (7, "D", "5"),
        (8, "value", "10²"),
    ]
    detail = refused(study.send(content), 422, "invalid")
    assert "row 3, column 'base': 'K2C03'" in detail and "Did you mean 'K2CO3'" in detail
    report = study.load(content, on_invalid="skip")
    assert (report["imported"], report["skipped"], report["problem_count"]) == (1, 6, 7)
    mended = study.load(content, on_invalid="skip", values={"value": {"≥90%": 0.9}})
    assert (mended["imported"], mended["unchanged"], study.values()) == (1, 1, [1, 0.9])


def test_a_decimal_comma_without_quotes_does_not_shift_a_row(new_study):
    assert new_study().problems("x,value,note\n0.1,1,a\n0,5,2,\n0.2,1,\n") == [(3, None, None)]


def test_decimal_commas_in_every_row_do_not_fill_an_empty_last_column(new_study):
    problems = new_study().problems("x,value,note\n0,71,5,\n1,64,25,\n")
    assert problems == [(2, None, None), (3, None, None)]


@pytest.mark.parametrize(
    "content", ["x,value\n0,71,\n1,64,\n", "x,value,day\n0,71,3,\n0.5,64,3,\n"]
)
def test_rows_that_merely_end_with_a_comma_are_read(new_study, content):
    study = new_study()
    study.load(content)
    assert study.values() == [71, 64]


def test_columns_without_a_header_are_kept_unless_they_only_count(new_study):
    (row,) = new_study().load(",x,value,\nA1,0.5,1,0\n")["preview"]
    assert row["metadata"] == {"column A": "A1"}


def test_choices_that_differ_only_in_case_are_not_guessed(new_study):
    study = new_study({"agent": {"type": "categorical", "choices": ["Co", "CO", "007"]}})
    assert study.problems("agent,value\nco,1\n") == [(2, "agent", "co")]
    study.load("agent,value\nCO,1\nCo,2\n7,3\n")
    assert [trial["params"]["agent"] for trial in study.trials()] == ["CO", "Co", "007"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("y,value\n1,2\n", "the parameter 'x'"),
        ("x,vaule\n1,2\n", "Did you mean 'vaule'"),
        ("x,X ,value\n1,0,2\n", "columns A and B"),
        ('x,value,note\n1,2,"5 inch\n0,3,b\n0,4,"3 inch\n', "row 2: a quotation mark"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old .xls"),
        ("x,value,note\n0,1,温度\n".encode("shift_jis") + b"0,2,\x81\x40\n", "Line 3 is not text"),
        (bytes(range(256)), "not text"),
        ('--b\r\nContent-Disposition: form-data; name="f"\r\n\r\nx,value\r\n', "--data-binary"),
        ('"x,value"\n"0.5,1"\n', "'x,value' is the only column"),
        ("x  value\n0.5  1\n", "is the only column"),
        ("\ufeff<!DOCTYPE html>\n<table><tr><td>x", "is a web page"),
        ('[{"x": 0.5, "value": 1}]', "is JSON"),
        (b"PAR1\x15\x04", "Parquet"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(new_study, content, words):
    assert words in refused(new_study().send(content), 422, "invalid")


def test_renames_filter_and_header_row(new_study):
    study = new_study()
    content = "x,value\ndose,x,score,set,secret\n0.1,9,1,A,s\n0.2,9,2,b,s\n0.3,9,oops,c,s\n"
    columns = {"Dose": "x", "score": "value", "$E": None}
    report = study.load(content, header_row=2, columns=columns, filter={"set": ["a", "b"]})
    assert (report["imported"], report["filtered"]) == (2, 1)
    assert [study.trial(1)[name] for name in ("params", "metadata")] == [
        {"x": 0.2},
        {"x": 9, "set": "b"},
    ]
    for options in ({"columns": {"doze": "x"}}, {"filter": {"set": "z"}}, {"values": "{"}):
        assert next(iter(options)) in refused(
            study.send(content, header_row=2, **options), 422, "invalid"
        )


def test_rows_without_a_result_are_named_queued_or_failed(new_study):
    content = "x,value\n0.1,-\n0.2,failed\n0.3,\n"
    report = new_study().load(content)
    assert (report["imported"], report["without_result"]) == (1, 2)
    assert report["warnings"] == ["rows 2, 4: no result, so not imported"]
    assert {x["state"] for x in new_study().load(content, blank="fail")["preview"]} == {"failed"}
    study = new_study()
    study.load("x\n0.25\n", blank="queue")
    assert study.ask()["params"] == {"x": 0.25}


def test_history_off_the_range_is_kept_with_a_warning(new_study):
    report = new_study(constraints=["x < 0.5"]).load("x,value\n7,1\n")
    assert report["imported"] == 1
    assert "row 2: params.x: 7.0 lies outside 0.0 to 1.0" in report["warnings"]


def test_a_dry_run_previews_and_changes_nothing(new_study):
    study = new_study(REACTIONS, metrics=YIELD)
    dry = ok(study.send(CLEAN, dry_run=True))
    assert study.trials() == []
    assert dry | {"dry_run": False} == study.load(CLEAN)
    assert [row["params"] for row in dry["preview"]] == [x["params"] for x in study.trials()]
    assert dry["columns"][-1] == {"column": "Chemist", "role": "metadata", "name": "Chemist"}
    assert len(rows_of(study.export())) == 4


@pytest.mark.parametrize(("encoding", "note"), [("cp1250", "těžký"), ("cp1251", "осадок")])
def test_a_guessed_code_page_is_named_with_the_option_that_mends_it(new_study, encoding, note):
    content = f"x,value,note\n0.5,1,{note}\n".encode(encoding)
    (warning,) = new_study().load(content)["warnings"]
    assert repr(note.encode(encoding).decode("cp1252")) in warning and "`encoding`" in warning
    report = new_study().load(content, encoding=encoding)
    assert (report["warnings"], report["preview"][0]["metadata"]) == ([], {"note": note})


def test_a_late_accent_and_control_characters_are_read(new_study):
    assert new_study().load(b"x,value,\xb0C\r\n0.5,1,2\r\n\x1a")["imported"] == 1
    content = b"x,value,note\n# " + b"a" * 200_001 + b"\n0.5,1,caf\xe9"
    assert new_study().load(content)["preview"][0]["metadata"] == {"note": "café"}


@pytest.mark.parametrize("mend", ["90.5", "90,5", 90.5])
def test_a_mend_does_not_decide_the_decimal_mark(new_study, mend):
    study, content = new_study(WIDE), "x;value\n1.200;≥90\n"
    assert study.problems(content, values={"≥90": mend}) == [(2, "x", "1.200")]
    (row,) = study.load(content, values={"≥90": mend}, decimal=",")["preview"]
    assert (row["params"], row["metrics"]) == ({"x": 1200}, {"value": 90.5})


@pytest.mark.parametrize(
    ("first", "options", "then"),
    [
        ("0.1,62%\n0.2,48%\n", {}, "35"),
        ("0.1,62%\n0.2,48%\n", {"percent": "points"}, "0.35"),
        ("0.1,62\n0.2,48\n", {}, "35%"),
        ("0.1,0.62\n0.2,0.48\n0.3,0.5\n0.4,0.7\n", {}, "35"),
    ],
)
def test_an_import_never_mixes_percentages_with_fractions(new_study, first, options, then):
    study = new_study(direction="maximize")
    study.load("x,value\n" + first, **options)
    assert study.problems(f"x,value\n0.9,{then}\n") == [(2, "value", then)]
    number = study.ask(wait=0)["number"]
    assert study.problems(f"quantiler_trial,value\n{number},{then}\n") == [(2, "value", then)]


def test_an_option_does_not_mix_them_either_until_the_value_is_accepted(new_study):
    study, content = new_study(), "x,value\n0.1,62%\n0.2,35\n"
    assert study.problems(content, percent="fraction") == [(3, "value", "35")]
    assert study.load(content, percent="fraction", on_invalid="skip")["skipped"] == 1
    study.load(content, percent="fraction", unusual_scale="accept")
    assert study.values() == [0.62, 35]
    whole = new_study()
    whole.load("x,value\n0.1,62\n0.2,48\n")
    assert len(whole.problems("x,value\n0.3,35%\n", percent="fraction")) == 1


def test_a_held_result_stays_held_in_sheets_until_it_is_corrected(new_study):
    study, copy = new_study(direction="maximize"), new_study(direction="maximize")
    study.load("x,value\n0.1,62%\n0.2,48%\n")
    study.tell(study.ask(wait=0), 35)
    for each in (study, copy):
        each.load(study.export())
        assert (each.trial(2)["unconfirmed"], each.best()[0]["value"]) == (["value"], 0.62)
    study.load("quantiler_trial,value\n2,85%\n", overwrite=True)
    assert (study.trial(2)["unconfirmed"], study.best()[0]["value"]) == ([], 0.85)


def test_options_left_empty_are_not_given(new_study):
    assert new_study().load("x,value\n0,1\n", sheet="", decimal="", columns="")["imported"] == 1


def test_cp1252_that_partly_looks_like_utf_8_is_read(new_study):
    content = "x,value,note\n0.5,1,«CAFÉ» grün\n".encode("cp1252")
    assert new_study().load(content)["preview"][0]["metadata"] == {"note": "«CAFÉ» grün"}
    detail = refused(new_study().send(content + b"0.5,oops,\n"), 422, "invalid")
    assert "'oops' is not a number" in detail and "cp1252" not in detail


def test_utf_8_with_rows_of_cp1252_is_refused_rather_than_garbled(new_study):
    study, content = new_study(), "x,value,note\n0.1,1,grün\n".encode() + b"0.2,2,caf\xe9\n"
    assert "Line 2 is UTF-8, but other lines are not" in refused(
        study.send(content), 422, "invalid"
    )
    assert study.trials() == []
    assert study.load(content, encoding="cp1252")["imported"] == 2


def test_a_row_of_units_is_no_trial_and_a_row_of_failures_is_not_units(new_study):
    body = "0.1,1\n0.2,2\n0.3,3\n"
    report = new_study().load("x,value\nmol/L,%\n" + body)
    assert (report["added"], report["warnings"]) == (3, ["row 2: taken for units, and not read"])
    assert len(new_study().problems("x,value\n0.1 M,~5\n" + body)) == 2


def test_totals_and_footnotes_under_a_table_are_no_trials(new_study):
    table = "run,x,value\nA,0.1,1\nB,0.2,2\nC,0.3,6\n"
    report = new_study().load(
        table + "Total,0.6,9\nMean,0.2,3\nMax,0.3,6\nAll runs at room temperature\n"
    )
    assert (report["added"], len(report["warnings"])) == (3, 1)
    assert new_study().load(table + "Mean,0.4,5\nMax,0.5,7\n")["added"] == 5
    assert new_study().load(f"```csv\n{table}```\n")["warnings"] == []


@pytest.mark.parametrize("cell", ["(6.5)", "6.5-"])
def test_an_accountants_negative_is_asked_about(new_study, cell):
    assert "may be negative" in refused(new_study().send(f"x,value\n0,{cell}\n"), 422, "invalid")


@pytest.mark.parametrize("under_text", ["", "-", "[-]", "base"])
def test_a_column_of_text_may_have_a_dash_or_its_header_among_the_units(new_study, under_text):
    study = new_study({"x": UNIT, "base": ["KOH"]})
    report = study.load(f"x,base,value\n[h],{under_text},%\n0.5,KOH,7\n")
    assert (study.values(), report["warnings"]) == ([7], ["row 2: taken for units, and not read"])


def test_choices_among_numbers_are_not_units(new_study):
    study = new_study({"depth": [None, 5, 9], "features": ["sqrt", 0.5, 0.8]})
    assert study.load("depth,features\nNone,sqrt\n5,0.5\n9,0.8\n", blank="queue")["added"] == 3


@pytest.mark.parametrize(
    "labels", [("max", "mean", "max", "mean"), ("attention", "first", "last", "mean")]
)
def test_choices_that_are_named_like_totals_are_trials(new_study, labels):
    study = new_study({"pooling": sorted(set(labels))})
    rows = zip(labels, values := [0.91, 0.912, 0.914, 0.912], strict=True)
    study.load(written([["pooling", "value"], *rows]))
    assert study.values() == values


@pytest.mark.parametrize(
    "rows",
    [
        "max,0.1,0.91\nmean,0.3,0.93\nmax,0.2,0.9\nmean,0.2,0.92\n",
        "Ann,0.1,0.91\nBo,0.3,0.93\nAnn,0.2,0.92\nMax,0.2,0.92\n",
        "first,0.1,0.91\nlast,0.3,0.93\nfirst,0.2,0.92\nmean,0.9,0.92\n",
    ],
    ids=["they recur", "no sum or mean", "another number does not add up"],
)
def test_notes_that_are_named_like_totals_leave_their_rows_in(new_study, rows):
    assert new_study().load("note,x,value\n" + rows)["added"] == 4
