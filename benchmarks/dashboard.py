"""Opening a large study against one of 1,000 trials: `python -m benchmarks.dashboard`.

Each tab is opened in Chromium from another page, with the scripts loaded, until all is drawn.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from statistics import median
from typing import NamedTuple

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.load.ours import Caller, Quantiler

SMALL = 1_000
TABS = {"Overview": "", "Trials": "trials", "Model": "model", "Explore": "explore"}
NAMES = [f"x{index}" for index in range(5)]

_DRAWN = "main[aria-busy='false'] [aria-label='Study content']"
_BYTES = """performance.getEntriesByType("resource").filter(each => !each.name.endsWith("pulse"))
    .reduce((sum, each) => sum + each.encodedBodySize, 0)"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    kilobytes: float


def seed(caller: Caller, size: int) -> str:
    """A study that improves to its end, which is the most work for the best-so-far line."""
    parameters = {name: {"type": "float", "low": -1, "high": 1} for name in NAMES}
    study = caller.call("POST", "/studies", {"direction": "minimize", "parameters": parameters})
    rng = random.Random(0)
    reaches = (1 - 0.9 * number / size for number in range(size))
    points = [{name: rng.uniform(-reach, reach) for name in NAMES} for reach in reaches]
    trials = [{"params": each, "value": sum(x * x for x in each.values())} for each in points]
    for at in range(0, size, 10_000):
        caller.call("POST", f"/studies/{study['id']}/trials", {"trials": trials[at : at + 10_000]})
    caller.call("GET", f"/studies/{study['id']}/importance?wait=300")
    return study["id"]


def cpu_seconds() -> float:
    """Of the server and the browser together."""
    children = psutil.Process().children(recursive=True)
    return sum(sum(child.cpu_times()[:4]) for child in children)


def opening(page: Page, url: str, path: str) -> Cost:
    page.goto(f"{url}/#/new")
    page.get_by_role("heading", name="New study").wait_for()
    page.evaluate("performance.clearResourceTimings()")
    cpu_before, started = cpu_seconds(), time.perf_counter()
    page.goto(f"{url}/#/studies/{path}")
    page.wait_for_function(f'() => document.querySelector("{_DRAWN}")', polling=20, timeout=300_000)
    seconds = time.perf_counter() - started
    return Cost(seconds, cpu_seconds() - cpu_before, page.evaluate(_BYTES) / 1000)


def compare(page: Page, url: str, studies: list[str], rounds: int) -> None:
    opening(page, url, f"{studies[0]}/model")  # loads and warms the plotting library
    print("| Tab | Seconds | CPU seconds | Kilobytes |\n|---|---|---|---|")
    for label, tab in TABS.items():
        # In turn, so that both meet the same load from elsewhere.
        turns = [[opening(page, url, f"{each}/{tab}") for each in studies] for _ in range(rounds)]
        small, large = (map(median, zip(*each, strict=True)) for each in zip(*turns, strict=True))
        cells = [f"{a:.3g} → {b:.3g} ({b / a:.2f} ×)" for a, b in zip(small, large, strict=True)]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", help="by default, a temporary SQLite file")
    parser.add_argument("--trials", type=int, default=100_000, help="of the large study")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    chromium = os.environ.get("QUANTILER_TEST_CHROMIUM") or shutil.which("chromium")
    with (
        tempfile.TemporaryDirectory() as folder,
        Quantiler(options.database_url or f"sqlite:///{folder}/quantiler.db") as server,
        sync_playwright() as playwright,
    ):
        studies = [seed(Caller(server.port), size) for size in (SMALL, options.trials)]
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        compare(page, f"http://127.0.0.1:{server.port}", studies, options.rounds)


if __name__ == "__main__":
    main()
