"""python -m benchmarks.load.startup: from starting Python to the first suggestion, on SQLite."""

import argparse
import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.load.workload import show

_SCRIPTS = {
    "Quantiler": """
import quantiler
space = {"x": quantiler.Float(0, 1)}
study = quantiler.create_study("a", space, direction="minimize", url="sqlite:///studies.db")
print(study.suggest().params["x"], flush=True)
""",
    "Optuna": """
import optuna
study = optuna.create_study(study_name="a", storage="sqlite:///optuna.db", load_if_exists=True)
print(study.ask().suggest_float("x", 0, 1), flush=True)
""",
}
_CASES = ("A new file", "An existing file")


def seconds_to_suggestion(script: str, folder: str) -> float:
    """Return the time until the script prints its suggestion, and wait for it to end."""
    command, started = [sys.executable, "-c", script], time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        float(process.stdout.readline())
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    times: dict[tuple[str, str], list[float]] = {}
    for _ in range(parser.parse_args().runs):
        for name, script in _SCRIPTS.items():
            with TemporaryDirectory() as folder:
                for case in _CASES:
                    times.setdefault((case, name), []).append(seconds_to_suggestion(script, folder))
    show("", *(f"{name}, median s" for name in _SCRIPTS), "Ratio")
    show(*["---"] * 4)
    for case in _CASES:
        ours, theirs = (median(times[case, name]) for name in _SCRIPTS)
        show(case, f"{ours:.2f}", f"{theirs:.2f}", f"**{ours / theirs:.2f} ×**")


if __name__ == "__main__":
    main()
