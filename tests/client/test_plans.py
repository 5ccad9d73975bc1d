"""Changing a study from the command line."""

import json
from functools import partial
from pathlib import Path

import pytest
import quantiler

X = {"type": "float", "low": 0, "high": 1}


@pytest.fixture
def write(name):
    def file(parameters=None, **fields):
        plan = {"direction": "minimize", "strategy": "random", "parameters": parameters or {"x": X}}
        Path(f"{name}.yaml").write_text(json.dumps(plan | fields))
        return f"{name}.yaml"

    return file


def details(name):
    return quantiler.load_study(name).details()


def test_a_changed_file_says_what_differs_and_update_applies_it(name, write, cli):
    command = ["--", "echo", "{x}"]
    assert "Stopping" in cli("run", write(max_trials=1), *command).stderr
    changed = write({"x": X | {"high": 2}}, max_trials=2)
    said = cli("run", changed, *command, status=1).stderr
    assert "max_trials: from 1 to 2" in said
    assert "parameters.x.high: from 1" in said
    assert "--update" in said
    assert "PATCH" not in said
    assert details(name)["max_trials"] == 1
    assert "Changed max_trials: from 1 to 2" in cli("run", changed, "--update", *command).stderr
    assert details(name)["counts"]["completed"] == 2
    assert "Changed" not in cli("run", changed, "--update", *command).stderr
    cli("run", changed, "--name", f"{name}-2", "--update", *command)
    assert details(f"{name}-2")["counts"]["completed"] == 2


def test_update_goes_back_to_the_first_file_and_to_defaults(name, write, cli):
    cli("create", write())
    cli("create", write({"x": X | {"step": 0.5}}, max_trials=5, tags=["kept"]), "--update")
    cli("update", write())
    study = details(name)
    assert (study["max_trials"], study["parameters"], study["tags"]) == (None, {"x": X}, ["kept"])


def test_a_file_may_add_a_metric_to_a_direction(name, write, cli):
    cli("run", write(), "--trials", 1, "--", "echo", 1)
    cli("update", write(direction=None, metrics={"value": {"goal": "minimize"}, "gb": {"max": 8}}))
    assert quantiler.load_study(name).trial(0).missing == ["gb"]


def test_a_backfill_may_stay_in_the_file(name, write, cli):
    cli("run", write(), "--trials", 1, "--", "echo", 1)
    wider = write({"x": X, "y": X | {"backfill": 0.5}})
    for options in (["--update"], [], ["--update"]):
        cli("create", wider, *options)
    assert quantiler.load_study(name).trial(0).params["y"] == 0.5


def test_descriptors_come_from_a_file_and_outlast_an_update(name, write, cli):
    write = partial(write, strategy="auto")
    Path("ligands.csv").write_text("name,mass,smiles\nL1,84,CC\nL2,213,CCC\nL3,99,C\n")
    cli("create", write({"L": {"type": "categorical", "descriptors": "ligands.csv"}}))
    described = {"choices": ["L1", "L2", "L3"], "descriptors": {"mass": [84, 213, 99]}}
    assert details(name)["parameters"]["L"].items() >= described.items()
    cli("update", write({"L": {"type": "categorical", "choices": ["L2", "L1"]}}))
    assert details(name)["parameters"]["L"]["descriptors"] == {"mass": [213, 84]}
    assert "1 are new" in cli("descriptors", name, "ligands.csv", "--add-choices").stdout


def test_fields_are_set_by_path(new_study, cli):
    study = new_study({"a.b": X}, metrics={"y": {"goal": "maximize"}, "z": {"max": 1}})
    changes = ["parameters.a.b.high=5e0", "metrics.z.max=null", "metrics.z.min=-2", "state=paused"]
    changes += ["tags=[gpu, no]", "description=[42]", "early_stopping=auto"]
    changed = cli("update", study.name, *changes, "--json")
    assert changed["parameters"]["a.b"]["high"] == 5
    assert changed["metrics"]["z"] == {"min": -2}
    assert (changed["tags"], changed["description"]) == (["gpu", "no"], "[42]")
    assert changed["early_stopping"]["name"] == "auto"
    assert "Nothing changed" in cli("update", study.name, '{"state": "paused"}').stderr
    assert "'tags=[cpu]'" in cli("update", study.name, "tags=cpu", status=2).stderr
    assert "max_trials" in cli("update", study.name, "max_trails=1", "tags=[]", status=1).stderr
    shown = cli("status", study.name).stdout
    assert all(each in shown for each in ("paused", "gpu, no", "z: at least -2", "0 to 5"))


def test_errors_name_a_command_and_no_request(new_study, cli):
    study = new_study(max_trials=1)
    study.suggest().report(1)
    errors = [cli("suggest", study.name, status=3), cli("report", study.name, 0, 2, status=1)]
    errors.append(cli("cancel", study.name, 0, status=1))
    study.update(state="paused")
    errors.append(cli("suggest", study.name, status=4))
    study.delete()
    errors.append(cli("best", study.id, status=1))
    for error in errors:
        assert "See: quantiler " in error.stderr
        assert not any(word in error.stderr for word in ("PATCH", "POST", "=true"))
