import pytest

from tests.support.study import Study, ok, refused
from tests.support.waiting import until

pytestmark = pytest.mark.slow

ONE_POINT = {"c": {"type": "categorical", "choices": ["only"]}}
BRIEF = 0.05


def expired(study, **options):
    trial = study.ask(lease_seconds=BRIEF, **options)
    until(lambda: study.trial(trial["number"])["state"] == "expired")
    return trial


def test_an_expired_trial_frees_its_place_and_its_point(http):
    study = Study(http, ONE_POINT, max_trials=1, lease_seconds=1)
    study.ask()
    until(lambda: study.read()["counts"]["expired"] == 1)
    assert study.ask()["number"] == 1


def test_a_refusal_says_when_a_lease_may_free_a_place(server):
    study = Study(server.http, max_trials=1, lease_seconds=500)
    study.ask()
    answer = study.get("/suggest")
    refused(answer, 409, "budget_exhausted")
    assert 400 < int(answer.headers["retry-after"]) <= 500


def test_a_late_result_is_kept_once_even_past_the_budget(server):
    study = Study(server.http, ONE_POINT, max_trials=1)
    late = expired(study)
    study.tell(study.ask(), 2.0)
    assert study.tell(late, 1.0) == study.tell(late, 1.0)
    counts = study.read()["counts"]
    assert (counts["completed"], counts["expired"]) == (2, 0)
    assert [trial["value"] for trial in study.trials()] == [1.0, 2.0]


def test_a_heartbeat_renews_the_lease(http):
    study = Study(http, lease_seconds=500)
    trial = study.ask()
    assert ok(study.post("/trials/0/heartbeat")) == {"stop": False, "state": "running"}
    assert study.trial(0)["lease_expires_at"] > trial["lease_expires_at"]


def test_a_heartbeat_revives_an_expired_trial_unless_its_point_was_taken(server):
    study = Study(server.http, ONE_POINT)
    expired(study)
    assert ok(study.post("/trials/0/heartbeat")) == {"stop": False, "state": "running"}
    until(lambda: study.get("/suggest").is_success)
    assert ok(study.post("/trials/0/heartbeat")) == {"stop": True, "state": "expired"}


def test_a_client_gets_its_own_trial_back(http):
    study = Study(http)
    first = expired(study, client_id="node 1")
    assert study.ask(client_id="node 2")["number"] == 1
    again = study.ask(client_id="node 1", lease_seconds=500)
    assert (again["number"], again["state"], again["resumed"]) == (0, "running", True)
    ok(study.post("/trials/0/progress", {"step": 4, "value": 1}))
    assert study.ask(client_id="node 1")["last_step"] == 4
    study.tell(first, 1.0)
    following = study.ask(client_id="node 1")
    assert (following["number"], following["resumed"]) == (2, False)


def test_cancel_hands_a_trial_back_but_never_a_result(http):
    study = Study(http, ONE_POINT)
    study.ask()
    assert ok(study.post("/trials/0/cancel")) == ok(study.post("/trials/0/cancel"))
    assert ok(study.post("/trials/0/heartbeat")) == {"stop": True, "state": "cancelled"}
    study.tell(study.ask(), 1.0)
    refused(study.post("/trials/1/cancel"), 409, "result_conflict")


def test_a_trial_expires_in_a_study_that_nobody_opens(server):
    study = Study(server.http, strategy="random")
    study.ask(lease_seconds=0.01)

    def listed():
        return ok(server.http.get("/studies", params={"search": study.name}))["studies"][0]

    until(lambda: listed()["counts"]["expired"])
