"""Each part from end to end, at a tiny size and on made-up tables."""

import gzip
import json
import re

import numpy as np
import pytest

from benchmarks import ablation
from benchmarks.features import (
    bench,
    context,
    descriptors,
    explore,
    failures,
    fidelity,
    goals,
    guess,
    limits,
    noise,
    plans,
    sources,
    transfer,
)
from benchmarks.features.__main__ import main

pytestmark = pytest.mark.slow


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command, and gives the cells of each row that it prints, by the first."""
    letters = list("abcdefgh")
    parameters = [
        {"name": "letter", "type": "categorical", "values": letters},
        {"name": "n", "type": "ordinal", "values": list(range(8))},
    ]
    rows = [f"{letter},{n},{i * n}" for i, letter in enumerate(letters) for n in range(8)]
    tables = {
        "mat_photovoltaics": ({}, ["letter,n,y0", *rows]),
        "family_amination": (
            {"tasks": ["p", "q"]},
            ["task,letter,n,y0", *(f"{task},{row}" for task in "pq" for row in rows)],
        ),
        "chem_direct_arylation_cost": ({}, ["letter,n,y0,m_cost", *(f"{x},{x[2]}" for x in rows)]),
    }
    for name in ("kernel_pnpoly_rtx3090", "chem_direct_arylation", "chem_buchwald_a"):
        tables[name] = tables["mat_photovoltaics"]
    for name, (about, lines) in tables.items():
        about |= {"direction": "maximize", "parameters": parameters}
        (tmp_path / f"{name}.json").write_text(json.dumps(about))
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    described = ["name,smiles,size", *(f"{letter},C,{ord(letter)}" for letter in letters[::-1])]
    (tmp_path / "mat_photovoltaics.letter_descriptors.csv").write_text("\n".join(described))

    monkeypatch.setattr(bench, "BASELINE_SEEDS", 5)
    monkeypatch.setitem(
        sources.FAMILIES, "amination", [f"table/family_amination/{i}" for i in "0101"]
    )
    monkeypatch.setattr(sources, "SOURCE_TRIALS", 10)
    monkeypatch.setattr(transfer, "TRIALS", 6)
    monkeypatch.setattr(transfer, "CHECKPOINTS", (3, 6))
    monkeypatch.setattr(descriptors, "TRIALS", 10)
    monkeypatch.setattr(context, "TRIALS_EACH", 5)
    monkeypatch.setattr(plans, "HALF", 6)
    monkeypatch.setattr(plans, "CHECKPOINTS", (6,))
    monkeypatch.setattr(fidelity, "MAX_TRIALS", 10)
    for part in (explore, failures, goals, limits, noise):
        monkeypatch.setattr(part, "TRIALS", 10)

    def run(options):
        main(f"--tables {tmp_path} --cache {tmp_path} --seeds 1 --gp-seeds 0 {options}".split())
        lines = capsys.readouterr().out.splitlines()
        cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]
        return {row[0]: dict(zip(cells[0], row, strict=True)) for row in cells[2:]}

    return run


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ("plans --conditions choice-removed --tasks own/steps", "auto-fresh"),
        ("transfer --conditions unrelated --tasks amination", "auto-cold"),
        ("descriptors --tasks mat_photovoltaics", "auto-plain"),
        ("context --conditions rescaled", "auto-separate"),
        ("fidelity --conditions biased --tasks valley", "auto-plain"),
    ],
)
def test_a_part_gives_our_score_as_a_share_of_its_references(command, options, reference):
    rows = command(f"--only {options} --without peers")
    assert all(method.startswith("auto") for method in rows)
    share = float(rows["auto"]["Score"]) / float(rows[reference]["Score"])
    assert float(rows["auto"][f"÷ {reference}"]) == pytest.approx(share, rel=0.03)


@pytest.mark.parametrize(
    "options",
    [
        "failures",
        "limits",
        "noise",
        "goals --conditions batches --tasks zdt1 chem_direct_arylation_cost",
        "explore --conditions singly --tasks edge-2d",
        "tolerance --tasks 1d",
        "waste --tasks plates",
    ],
)
def test_a_part_prints_finite_figures(command, options):
    cells = [
        x for row in command(f"--only {options} --without peers").values() for x in row.values()
    ]
    assert cells and not any("nan" in each or "inf" in each for each in cells)


def test_the_ablation_compares_runs_with_and_without_a_heuristic(tmp_path, capsys):
    options = f"--tables {tmp_path} --cache {tmp_path} --seeds 2 --only new_shared_values"
    ablation.main(options.split())
    (row,) = capsys.readouterr().out.splitlines()[2:]
    without, default = (
        [json.loads(path.read_text())[-1] for path in sorted(tmp_path.rglob(f"{name}-*/*.json"))]
        for name in ("auto+new_shared_values=False", "auto")
    )
    ratio = (without[0] * without[1] / (default[0] * default[1])) ** 0.5
    assert row.startswith(f"| `new_shared_values` | plates | 2 | {ratio:.3f} ± ")


def test_every_switch_has_a_condition_that_exists():
    assert {x for each in ablation.SWITCHES for x in ablation.conditions_of(each)} <= set(
        ablation.CONDITIONS
    )


def test_descriptors_are_the_files_numbers_in_the_order_of_the_choices(command, tmp_path):
    found = descriptors.descriptors_of(tmp_path, "mat_photovoltaics")
    assert found == {"letter": {"descriptors": {"size": list(range(97, 105))}}}


def test_renewing_the_sources_forgets_the_runs_that_used_them(command, tmp_path):
    options = "--only transfer --conditions related --tasks amination --without ours"
    assert list(command(options)) == ["optuna-tpe+queue"]
    used = tmp_path / "features" / sources.FOLDER
    assert {path.name for path in used.iterdir()} == {"histories", "related"}
    command(f"{options} peers --renew sources")
    assert not used.exists() and (tmp_path / "features/cold").exists()


def test_an_unknown_condition_is_refused_with_the_known_ones(command, capsys):
    with pytest.raises(SystemExit):
        command("--only guess --conditions god")
    assert f"there is no god; choose from {', '.join(guess.CONDITIONS)}" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["", "--together"])
def test_the_ablation_tells_the_switches_effects_apart(option, monkeypatch, capsys):
    def scores(bench):
        factor = 2 ** ("refinement" in bench.variant) * 3 ** ("tree_shortlist" in bench.variant)
        return [np.log([factor, 5 * factor])]

    monkeypatch.setitem(ablation.CONDITIONS, "tuning", scores)
    switches = "--only refinement untried_pairs tree_shortlist --conditions tuning"
    ablation.main(f"--tables . {switches} {option}".split())
    assert re.findall(r"([\d.]+) ± 0.000", capsys.readouterr().out) == ["2.000", "1.000", "3.000"]
