"""Definitions drafted from files."""

import pytest

from tests.exchange.files import REACTIONS, SAMPLES, TRAINING, YIELD, FileStudy, infer, post_file
from tests.support.study import refused

TWO_GOALS = {"loss": {"goal": "minimize"}, "size": {"goal": "minimize"}}


def test_a_draft_leaves_the_goal_open_and_then_takes_its_own_file(api):
    content = (SAMPLES / "reactions.csv").read_bytes()
    draft = infer(api, content)
    assert draft["definition"]["metrics"] == {"Yield": {"goal": None}}
    assert "goal" in refused(api.http.post("/studies", json=draft["definition"]), 422, "invalid")
    parameters = infer(api, content, metrics=YIELD)["definition"]["parameters"]
    assert [each["type"] for each in parameters.values()] == [x["type"] for x in REACTIONS.values()]
    assert parameters["Lipid (µg/well)"]["log"] and "NA" in parameters["Base"]["choices"]
    assert parameters["Stirred"]["choices"] == [False, True]
    assert FileStudy(api.http, parameters, metrics=YIELD).load(content)["imported"] == 4


def test_a_draft_says_what_it_guessed(api):
    content = "Run 4\n\nID;when;batch;lab;base;out\n" + "".join(
        f"{n};0{n}.03.2026;{8 << n};B;{base};{out}\n"
        for n, base, out in ((1, "TEA", "0,5"), (2, "tea", "~90%"), (3, "DBU", "0,7"))
    )
    draft = infer(api, content, direction="maximize", name="screen")
    assert draft["definition"] == {
        "name": "screen",
        "parameters": {
            "batch": {"type": "ordinal", "values": [16, 32, 64]},
            "base": {"type": "categorical", "choices": ["DBU", "TEA", "tea"]},
        },
        "metrics": {"out": {"goal": "maximize"}},
    }
    for words in ("row 5, '~90%'", "holds dates", "never varies", "['TEA', 'tea']"):
        assert any(words in warning for warning in draft["warnings"]), words
    assert list(infer(api, content, parameters=["lab"])["definition"]["parameters"]) == ["lab"]


def test_one_gap_makes_no_condition(api):
    draft = infer(api, "base,time,value\na,1,1\nb,,2\nc,3,3\n")
    assert draft["definition"]["parameters"]["time"] == {"type": "int", "low": 1, "high": 3}
    assert any("such as row 3" in warning for warning in draft["warnings"])


def test_a_draft_from_our_own_export(api, new_study):
    study = new_study(TRAINING, metrics=TWO_GOALS, seed=0)
    study.run(8, lambda _: {"metrics": {"loss": 1, "size": 2}, "metadata": {"seconds": 3}})
    draft = infer(api, study.export("xlsx"), metrics=TWO_GOALS)
    assert list(draft["definition"]["parameters"]) == list(TRAINING)
    assert list(parameters_of(api, study.export(), direction="minimize")) == list(TRAINING)


@pytest.mark.parametrize("content", ["", "a,b\n", "1,2\n3,4\n", "a,b\nx,y\n", "value\n1\n"])
def test_a_file_with_nothing_to_draft_from_is_refused(api, content):
    refused(post_file(api.http, "/infer", content), 422, "invalid")


def parameters_of(api, content, **options):
    return infer(api, content, **options)["definition"]["parameters"]


def test_other_outcomes_are_not_drafted_as_things_to_choose(api):
    content = "lr,loss_weight,precision,val_split,pH value,val_acc,testAcc,val_loss,Purity (%)\n"
    content += "0.1,1,16,0.1,7,0.7,0.6,1.2,90\n0.2,3,32,0.2,5,0.8,0.7,0.9,95\n"
    draft = infer(api, content, metrics={"val_acc": {"goal": "maximize"}})
    settings = ["lr", "loss_weight", "precision", "val_split", "pH value"]
    assert list(draft["definition"]["parameters"]) == settings
    assert any("'val_loss': looks like a result" in each for each in draft["warnings"])


def test_a_column_that_a_name_decides_is_no_parameter(api):
    ligands = [("PPh3", "P1", 262), ("PCy3", "P2", 280), ("XPhos", "P3", 477)]
    rows = [
        f"{smiles},{name},{mass},{base},{n * 7 % 11}"
        for n, (name, smiles, mass) in enumerate(ligands * 4)
        for base in ["AB"[n % 2]]
    ]
    content = "\n".join(["SMILES,ligand,mass,base,yield", *rows])
    assert list(parameters_of(api, content)) == ["ligand", "base"]
    few = "\n".join(["SMILES,ligand,mass,base,yield", *rows[:3]])
    assert list(parameters_of(api, few)) == ["ligand", "mass", "base"]
    screen = "ligand,SMILES,yield\n" + "".join(f"L{n},{'C' * n}P,{n % 7}\n" for n in range(20))
    assert list(parameters_of(api, screen)) == ["ligand"]


@pytest.mark.parametrize("third", ["30,30,40", "33.3,33.3,33.3"])
def test_parts_that_add_up_become_a_constraint(api, third):
    content = "water,T,oil (mL),in,score\n10,20,60,30,1\n50,25,25,25,2\n70,90,20,10,3\n"
    content += "{},40,{},{},4\n".format(*third.split(","))
    definition = infer(api, content, direction="maximize")["definition"]
    assert definition["constraints"] == ["water + `oil (mL)` + `in` == 100"]
    point = FileStudy(api.http, **definition).ask(wait=0)["params"]
    assert sum(point.values()) - point["T"] == pytest.approx(100)
    assert "constraints" not in infer(api, content + "20,30,20,20,5\n")["definition"]


def test_a_condition_names_the_choice_before_a_bound_that_fits_too(api):
    content = "rate,kind,depth,value\n0.9,a,3,1\n0.1,b,,2\n0.8,a,5,3\n0.1,c,,4\n0.2,d,,5\n"
    assert parameters_of(api, content)["depth"]["when"] == {"kind": ["a"]}


def test_an_unclear_decimal_mark_is_asked_about(api):
    content = "dose;base;yield\n1,250;a;10\n2,500;b;20\n3,750;a;30\n"
    draft = infer(api, content)
    assert draft["definition"]["parameters"]["dose"] == {"type": "float", "low": 1.25, "high": 3.75}
    assert [problem["mend"] for problem in draft["problems"]] == ["decimal"] * 3
    settled = infer(api, content, decimal=".")
    assert (settled["definition"]["parameters"]["dose"]["low"], settled["problems"]) == (1250, [])


@pytest.mark.parametrize(("header", "remark"), [("Yield", "too oily"), ("out", "n.d.")])
def test_a_result_is_seen_among_many_remarks(api, header, remark):
    results = [remark, 12, remark, remark, 40, remark, "failed"]
    content = f"x,{header}\n" + "".join(f"{n},{each}\n" for n, each in enumerate(results))
    draft = infer(api, content)
    assert list(draft["definition"]["metrics"]) == [header]
    assert [(x["row"], x["mend"]) for x in draft["problems"]] == [
        (n, "values") for n in (2, 4, 5, 7)
    ]


def test_a_row_that_a_decimal_comma_has_split_is_a_problem_and_sets_no_range(api):
    draft = infer(api, "x,value\n0.1,1\n0,5,2\n0.2,3\n")
    assert draft["definition"]["parameters"]["x"] == {"type": "float", "low": 0.1, "high": 0.2}
    assert [problem["row"] for problem in draft["problems"]] == [3]


def test_semicolons_are_the_separator_although_most_rows_end_in_empty_cells(api):
    content = "base;dose;yield;note\nTEA;0,1;;\nDBU;0,2;0,9;ok\nTEA;0,3;;\nTEA;5;;\nDBU;0,4;;\n"
    draft = infer(api, content)
    assert [each["column"] for each in draft["columns"]] == ["base", "dose", "yield", "note"]
