import signal

import pytest
from sqlalchemy import select

from app.storage.schema import fit_leases
from tests.support.processes import Server, Worker
from tests.support.study import Study, ok
from tests.support.waiting import until


def kill_in_mid_fit(worker, database, study):
    """A lease that is held while the process is frozen shows that a fit is under way."""

    def is_frozen_in_a_fit():
        worker.process.send_signal(signal.SIGSTOP)
        with database.read() as connection:
            if connection.execute(select(fit_leases)).first():
                return True
        worker.process.send_signal(signal.SIGCONT)
        study.add([{"params": {"x": 0.5}, "value": 0.5}])
        return False

    until(is_frozen_in_a_fit)
    worker.kill()


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_suggestions_go_on_and_a_new_worker_sees_every_result(database, database_url):
    with Server(database_url, "api") as api, Worker(database_url) as worker:
        study = Study(api.http)
        study.add([{"params": {"x": i / 40}, "value": i / 40} for i in range(40)])
        assert study.ask(wait=60)["source"] == "model"
        kill_in_mid_fit(worker, database, study)

        # A wait for a worker that is not there would outlast the client's own time limit.
        trials = study.run(40, lambda params: params["x"], wait=300)
        assert not ok(api.http.get("/readyz"))["worker_alive"]
        assert (trials[1]["source"], trials[-1]["source"]) == ("model", "fallback")
        assert all(trial["model_lag"] > 0 for trial in trials[1:])

        worker.start()
        until(lambda: ok(api.http.get("/readyz"))["worker_alive"])
        fresh = study.ask(wait=60)
        assert (fresh["source"], fresh["model_lag"]) == ("model", 0)
        found = study.read()
        assert found["model"]["results_seen"] == found["counts"]["completed"]
