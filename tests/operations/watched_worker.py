"""`quantiler-server worker`, which also prints when each fit began and ended."""

import json
import sys
import time

from app.cli import main
from app.search.searcher import Searcher

_propose = Searcher.propose


def _watched(searcher, *args):
    began = time.time()
    time.sleep(0.03)  # long enough for another worker to try for the study
    proposals = _propose(searcher, *args)
    fit = {"fit_of": searcher.definition.name, "began": began, "ended": time.time()}
    sys.stderr.write(json.dumps(fit) + "\n")
    return proposals


if __name__ == "__main__":
    Searcher.propose = _watched
    main()
