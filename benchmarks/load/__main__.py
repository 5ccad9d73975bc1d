"""python -m benchmarks.load --postgres URL. It makes and drops two scratch databases there."""

import argparse
import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


from benchmarks.load import scale
from benchmarks.load.databases import scratch_database
from benchmarks.load.ours import Quantiler
from benchmarks.load.peer import Optuna
from benchmarks.load.throughput import Measurement
from benchmarks.load.workload import show

_HEADER = ["Clients", "Trials", "System", "Pairs/s", "Ask, median ms", "Ask, p99 ms"]
_HEADER += ["From a model", "Median lag", "Memory, MB", "Ratio"]
_LARGEST_FOR_PEER = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", required=True, help="a postgresql:// URL")
    parser.add_argument("--seconds", type=float, default=10, help="of load for each row")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--table-only", action="store_true", help="skip the checks of scale")
    options = parser.parse_args()
    with (
        scratch_database(options.postgres) as our_url,
        scratch_database(options.postgres) as peer_url,
        Quantiler(our_url) as server,
    ):
        show(*_HEADER)
        show(*["---"] * len(_HEADER))
        for size in options.sizes:
            for clients in options.clients:
                peer = None
                if size <= _LARGEST_FOR_PEER:
                    peer = Measurement(Optuna(peer_url), clients, size, options.seconds)
                    show(clients, f"{size:,}", Optuna.name, *peer.cells(), "")
                ours = Measurement(server, clients, size, options.seconds)
                ratio = f"**{ours.rate / peer.rate:.1f} ×**" if peer else ""
                show(clients, f"{size:,}", server.name, *ours.cells(), ratio)
        if not options.table_only:
            large = server.seed(max(options.sizes))
            print("\n" + scale.cost_by_size(server, large), flush=True)
            print("\n" + scale.fairness(server, large))


if __name__ == "__main__":
    main()
