"""Changing a study from the command line."""

import json
from functools import partial
from pathlib import Path

import pytest
import quantiler
from quantiler._definition import DEFINITION_FIELDS

from app.domain.definition import StudyDefinition

X = {"type": "float", "low": 0, "high": 1}


@pytest.fixture
def write(name):
    def file(parameters=None, **fields):
        definition = {
            "direction": "minimize",
            "strategy": "random",
            "parameters": parameters or {"x": X},
        }
        Path(f"{name}.yaml").write_text(json.dumps(definition | fields))
        return f"{name}.yaml"

    return file


def details(name):
    return quantiler.load_study(name).details()


def test_the_command_line_knows_every_field_that_a_file_can_leave_out():
    assert {"name", *DEFINITION_FIELDS} == set(StudyDefinition.model_fields)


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
    cli("update", write(), "--yes")
    study = details(name)
    assert (study["max_trials"], study["parameters"], study["tags"]) == (None, {"x": X}, ["kept"])


@pytest.mark.parametrize(
    ("since", "listed"),
    [
        ({"constraints": ["x <= 0.5"]}, 'constraints: "x <= 0.5"'),
        ({"max_trials": 5}, "max_trials: 5"),
        ({"noisy": True}, "noisy: true"),
        ({"metrics": {"y": {"min": 0}}}, "metrics.y.min: 0"),
        ({"metrics": {"gb": {"max": 8}}}, 'metrics.gb: {"max": 8'),
        ({"parameters": {"x": {"step": 0.5}}}, "parameters.x.step: 0.5"),
        ({"parameters": {"c": {"choices": ["a", "b"]}}}, 'parameters.c.choices: "b"'),
        ({"early_stopping": {"name": "asha", "max_step": 9}}, "early_stopping.max_step: 9"),
    ],
)
def test_what_a_file_would_remove_is_listed_and_needs_consent(name, write, cli, since, listed):
    space = {"x": X, "c": {"type": "categorical", "choices": ["a"]}}
    file = write(space, direction=None, metrics={"y": {"goal": "minimize"}}, early_stopping="asha")
    original = cli("create", file, "--json")
    changed = quantiler.load_study(name).update(**since)
    said = cli("run", file, "--update", "--", "echo", 1, status=1).stderr
    assert [listed in line for line in said.splitlines()] == [False, True, False]
    cli("update", file, status=1)
    assert (details(name)["revision"], quantiler.load_study(name).trials()) == (
        changed["revision"],
        [],
    )
    restored = cli("create", file, "--update", "--yes", "--json")
    assert {key: restored[key] for key in since} == {key: original[key] for key in since}


def test_what_the_file_says_outright_needs_no_consent(name, write, cli):
    cli("create", write(max_trials=5, lease_seconds=60, noisy=True))
    changed = cli(
        "update", name, write(max_trials=None, noisy=False), "lease_seconds=null", "--json"
    )
    assert sorted(changed["changed"]) == ["lease_seconds", "max_trials", "noisy"]


def test_queued_trials_that_a_change_cancels_are_named(name, write, cli):
    cli("create", write())
    cli("add", name, "x=0.9")
    narrow = write({"x": X | {"high": 0.5}})
    assert "the queued trials [0]" in cli("update", narrow, status=1).stderr
    assert "Would change parameters.x.high" in cli("update", narrow, "--dry-run").stderr
    study = quantiler.load_study(name)
    assert study.trial(0).state == "queued"
    assert study.update(parameters={"x": {"high": 0.5}})["cancelled"] == [0]


def test_a_budget_that_is_set_while_the_file_is_compared_is_not_lost(name, write, cli, monkeypatch):
    cli("create", write())
    other, update = quantiler.load_study(name), quantiler.Study.update

    def racing(study, **changes):
        answer = update(study, **changes)
        update(other, max_trials=5)
        return answer

    monkeypatch.setattr(quantiler.Study, "update", racing)
    assert "max_trials: 5" in cli("update", write(lease_seconds=9), status=1).stderr
    assert (details(name)["max_trials"], details(name)["lease_seconds"]) == (5, None)


def test_a_terminal_is_asked_for_consent(name, write, cli, terminal):
    cli("create", write(max_trials=5))
    assert "max_trials: 5" in cli("update", write(), stdin="n\n", status=1).stderr
    assert details(name)["max_trials"] == 5
    cli("update", write(), stdin="y\n")
    assert details(name)["max_trials"] is None


def test_a_study_is_shared_and_a_mistaken_metric_removed(new_study, cli):
    study = new_study(metrics={"y": {"goal": "maximize"}, "typo": {}})
    cli(
        "update", study.name, '{"metrics": {"typo": null}}', '{"metrics": {"z": {}}}', "shared=true"
    )
    assert list(study.details()["metrics"]) == ["y", "z"]
    assert ["shared", "true"] in map(str.split, cli("status", study.name).stdout.splitlines())


def test_a_file_may_add_a_metric_to_a_direction(name, write, cli):
    cli("run", write(), "--trials", 1, "--", "echo", 1)
    cli("update", write(direction=None, metrics={"value": {"goal": "minimize"}, "gb": {"max": 8}}))
    assert quantiler.load_study(name).trial(0).missing == ["gb"]


@pytest.mark.parametrize("baseline", [None, {"x": 0.1}])
def test_a_backfill_may_stay_in_the_file(name, write, cli, baseline):
    cli("run", write(baseline=baseline), "--trials", 1, "--", "echo", 1)
    inactive = X | {"backfill": 0.7, "when": {"x": {"min": 0.9}}}
    wider = write({"x": X, "y": X | {"backfill": 0.5}, "z": inactive}, baseline=baseline)
    for options in (["--update"], [], ["--update"], ["--name", f"{name}-copy"]):
        cli("run", wider, *options, "--trials", 0, "--", "echo", 1)
    assert quantiler.load_study(name).trial(0).params["y"] == 0.5
    completed = baseline and {"x": 0.1, "y": 0.5}
    assert details(name)["baseline"] == details(f"{name}-copy")["baseline"] == completed


def test_a_file_moves_the_baseline_to_where_a_parameter_is_inactive(name, write, cli):
    parameters = {"on": [True, False], "x": X | {"when": {"on": [True]}}}
    cli("create", write(parameters, baseline={"on": True, "x": 0.5}))
    cli("create", write(parameters, baseline={"on": False}), "--update", "--yes")
    assert details(name)["baseline"] == {"on": False}


def test_the_baseline_stays_when_a_file_drops_its_choice(name, write, cli):
    cli("run", write({"k": ["a", "b"]}, baseline={"k": "a"}), "--trials", 1, "--", "echo", 1)
    narrower = write({"k": ["b", "c"]}, baseline={"k": "a"})
    cli("run", narrower, "--update", "--yes", "--trials", 0, "--", "echo", 1)
    assert details(name)["baseline"] == {"k": "a"}
    assert details(name)["parameters"]["k"]["choices"] == ["b", "c"]


def test_descriptors_come_from_a_file_and_outlast_an_update(name, write, cli):
    write = partial(write, strategy="auto")
    Path("ligands.csv").write_text("name,mass,smiles\nL1,84,CC\nL2,213,CCC\nL3,99,C\n")
    cli("create", write({"L": {"type": "categorical", "descriptors": "ligands.csv"}}))
    described = {"choices": ["L1", "L2", "L3"], "descriptors": {"mass": [84, 213, 99]}}
    assert details(name)["parameters"]["L"].items() >= described.items()
    cli("update", write({"L": {"type": "categorical", "choices": ["L2", "L1"]}}), "--yes")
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
    assert ["early_stopping", "auto"] in [line.split()[:2] for line in shown.splitlines()]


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
