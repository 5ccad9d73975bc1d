"""A small study's loop beside each heavy case, against the same loop alone, on one `serve`."""

import argparse

from benchmarks.load.databases import scratch_database
from benchmarks.load.neighbour.bench import Bench
from benchmarks.load.neighbour.cases import CASES
from benchmarks.load.ours import Quantiler

# These get a server of their own. `dying` needs fit processes that have not grown yet.
_SETTINGS = {
    "timeout": {"QUANTILER_FIT_TIMEOUT_SECONDS": "8"},
    "slow": {"QUANTILER_FIT_TIMEOUT_SECONDS": "5"},
    "dying": {},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--postgres", help="a postgresql:// URL; SQLite without it")
    parser.add_argument("--seconds", type=float, default=10, help="of a case that has no end")
    parser.add_argument("--scale", type=float, default=1, help="of every size, to try it quickly")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    chosen = options.cases or list(CASES)
    runs = [([name], _SETTINGS[name]) for name in chosen if name in _SETTINGS]
    if at_defaults := [name for name in chosen if name not in _SETTINGS]:
        runs.insert(0, (at_defaults, {}))
    Bench.show_header()
    notes: list[str] = []
    for names, settings in runs:
        with scratch_database(options.postgres) as url, Quantiler(url, settings) as server:
            bench = Bench(server, options.seconds, options.scale)
            for name in names:
                CASES[name](bench)
                bench.delete_studies()
            notes += bench.notes
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
