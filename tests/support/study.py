"""Short ways to drive one study over HTTP."""

import copy
import secrets
from concurrent.futures import ThreadPoolExecutor

UNIT = {"type": "float", "low": 0, "high": 1}


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refused(response, status, code):
    """The problem's detail."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = ok(response, status)
    assert (problem["status"], problem["code"]) == (status, code), problem
    return problem["detail"]


def at_once(count, call):
    """The results of `call(index)`, each from a thread of its own."""
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(call, range(count)))


def definition_of(parameters=None, **fields):
    """By default: a fresh name, one float x, minimised, and the same seed in every run."""
    name = "study-" + secrets.token_hex(6)
    defaults = {"name": name, "parameters": parameters or {"x": UNIT}, "seed": 0}
    return defaults | ({} if "metrics" in fields else {"direction": "minimize"}) | fields


class Study:
    """Creates the study. `get`, `post` and so on take a path within it, and return responses."""

    def __init__(self, http, parameters=None, **fields):
        self.http = http
        self.definition = definition_of(parameters, **fields)
        self.name = self.definition["name"]
        self.id = ok(http.post("/studies", json=self.definition), 201)["id"]
        self.path = f"/studies/{self.id}"

    def get(self, path="", headers=None, **query):
        return self.http.get(self.path + path, params=query, headers=headers)

    def post(self, path, body=None, headers=None, **query):
        return self.http.post(self.path + path, json=body, params=query, headers=headers)

    def patch(self, body, path="", **query):
        return self.http.patch(self.path + path, json=body, params=query)

    def put_result(self, number, body, **query):
        return self.http.put(f"{self.path}/trials/{number}/result", json=body, params=query)

    def read(self):
        return ok(self.get())

    def ask(self, **options):
        return ok(self.get("/suggest", **options))

    def ask_batch(self, count, **options):
        return ok(self.post("/suggestions", {"count": count, **options}))["trials"]

    def tell(self, trial, value=None, **fields):
        body = fields if value is None else {"value": value, **fields}
        return ok(self.put_result(trial["number"], body))

    def add(self, trials):
        return ok(self.post("/trials", {"trials": trials}), 201)["trials"]

    def run(self, count, objective, **options):
        """Ask and report in turn. The objective returns a value, or the fields of a result."""
        done = []
        for _ in range(count):
            trial = self.ask(**options)
            outcome = objective(trial["params"])
            done.append(
                self.tell(trial, **(outcome if isinstance(outcome, dict) else {"value": outcome}))
            )
        return done

    def trial(self, number):
        return ok(self.get(f"/trials/{number}"))

    def trials(self, limit=1000, **query):
        page = ok(self.get("/trials", limit=limit, **query))
        found = page["trials"]
        while page["next"]:
            page = ok(self.get("/trials", limit=limit, cursor=page["next"], **query))
            found += page["trials"]
        return found

    def best(self, **query):
        return ok(self.get("/best", **query))["trials"]

    def restored(self):
        """A copy of the study under a fresh name, made by export and restore."""
        other, export = copy.copy(self), self.get("/export", format="json").content
        other.name, headers = definition_of()["name"], {"Content-Type": "application/json"}
        path = f"/studies/restore?name={other.name}"
        other.id = ok(self.http.post(path, content=export, headers=headers), 201)["id"]
        other.path = f"/studies/{other.id}"
        return other
