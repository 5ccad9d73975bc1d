import importlib
import inspect
import subprocess
import sys
import tomllib
from importlib import metadata
from operator import attrgetter
from pathlib import Path

import click
import pytest
import quantiler
from packaging.requirements import Requirement
from quantiler._cli import main

HEAVY = {"numpy", "scipy", "lightgbm", "fastapi", "pydantic", "optuna", "ray", "app"}
HEAVY |= {"pandas", "plotly", "sklearn", "scikit-learn"}
PROJECT = tomllib.loads((Path(__file__).parents[2] / "client/pyproject.toml").read_text())[
    "project"
]


def needed(requirements):
    for each in map(Requirement, requirements or ()):
        if each.marker is None or each.marker.evaluate({"extra": ""}):
            yield each.name.lower()
            yield from needed(metadata.requires(each.name))


@pytest.mark.slow
def test_the_client_requires_and_imports_nothing_heavy():
    required = set(needed(PROJECT["dependencies"]))
    assert "httpcore" in required
    assert not required & HEAVY
    assert not imported_with("quantiler._cli") & HEAVY
    assert not imported_with("quantiler") & {"tqdm", "ruamel.yaml", "filelock", "httpx"}


def imported_with(module):
    script = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.parametrize(
    ("library", "module", "extra"),
    [
        ("pandas", "_dataframe", "analysis"),
        ("joblib", "sklearn", "sklearn"),
        ("optuna", "optuna", "optuna"),
        ("ray.tune.search", "ray", "ray"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, library, module, extra):
    for name in [name for name in sys.modules if name.startswith(f"quantiler.{module}")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "quantiler\[{extra}\]"'):
        importlib.import_module(f"quantiler.{module}")
    assert extra in PROJECT["optional-dependencies"]


def test_the_public_surface_is_as_released():
    """Lines may be added, and never changed or removed: users' programs rely on them."""
    released = {
        "create_study": "name parameters url token definition",
        "load_study": "name url token",
        "Study.id": "",
        "Study.name": "",
        "Study.optimize": "objective n_trials n_jobs timeout max_failures client_id progress_bar",
        "Study.suggest": "wait client_id lease_seconds",
        "Study.suggest_batch": "count wait client_id lease_seconds",
        "Study.add_trials": "trials",
        "Study.best": "",
        "Study.trial": "number",
        "Study.trials": "state",
        "Study.details": "",
        "Study.update": "changes",
        "Study.delete": "",
        "Trial.number": "",
        "Trial.params": "",
        "Trial.state": "",
        "Trial.value": "",
        "Trial.metrics": "",
        "Trial.details": "",
        "Trial.report": "result metadata params overwrite",
        "Trial.fail": "reason metadata",
        "Trial.cancel": "",
        "Trial.progress": "step result",
        "Trial.update": "changes",
    }
    for name, arguments in released.items():
        member = attrgetter(name)(quantiler)
        now = list(inspect.signature(member).parameters.values()) if callable(member) else []
        kept = [each for each in now if each.name in ["self", *arguments.split()]]
        assert [each.name for each in kept if each.name != "self"] == arguments.split(), name
        for added in (each for each in now if each not in kept):
            assert added.kind == added.KEYWORD_ONLY and added.default is not added.empty, name


def test_everything_exported_has_a_docstring():
    exported = [getattr(quantiler, name) for name in quantiler.__all__]
    classes = (quantiler.Study, quantiler.Trial)
    members = [getattr(each, name) for each in classes for name in dir(each) if name[0] != "_"]
    assert [each for each in [*exported, *members] if not each.__doc__] == []


def test_every_command_and_option_has_a_help_text():
    commands = [*main.commands.values(), *main.commands["catalogue"].commands.values()]
    options = [each for command in commands for each in command.params]
    described = [*commands, *(each for each in options if isinstance(each, click.Option))]
    assert [each.name for each in described if not each.help] == []
