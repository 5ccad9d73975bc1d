"""A user's program, written against the first release's client and command line."""

import json
import secrets
from pathlib import Path

import quantiler
from click.testing import CliRunner
from quantiler._cli import main

SPACE = {"x": {"type": "float", "low": -5, "high": 5}}


def raises(kind, call):
    try:
        call()
    except kind:
        return True
    return False


def from_python(name):
    study = quantiler.create_study(name, SPACE, direction="minimize", max_trials=17)
    study.add_trials([{"params": {"x": x}, "value": (x - 2) ** 2} for x in range(-5, 5)])
    study.optimize(lambda trial: (trial.params["x"] - 2) ** 2, n_trials=4, n_jobs=2)
    assert (study.best()[0].params, study.best()[0].value) == ({"x": 2}, 0)
    done, failed, cancelled = study.suggest_batch(3, wait=60)
    assert done.details["source"] == "model"
    done.progress(1, 0.5)
    done.report(0.25, metadata={"node": 7})
    done.report(0.125, overwrite=True)
    done.update(excluded=True)
    failed.fail("out of memory")
    cancelled.cancel()
    assert [trial.state for trial in study.trials()][-3:] == ["completed", "failed", "cancelled"]
    assert raises(quantiler.Conflict, lambda: study.trial(0).report(1))
    study.update(max_trials=1)
    assert raises(quantiler.Exhausted, study.suggest)
    assert quantiler.load_study(name).details()["max_trials"] == 1
    study.delete()
    assert raises(quantiler.NotFound, lambda: quantiler.load_study(name))


def from_a_shell(name):
    def cli(line):
        done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    definition = {"direction": "maximize", "parameters": SPACE, "strategy": "random"}
    Path(f"{name}.json").write_text(json.dumps(definition))
    cli(f"run {name}.json --trials 2 -- echo {{x}}")
    cli(f"suggest {name}")
    cli(f"report {name} 2 9")
    Path("past.csv").write_text("x,value\n1.5,7\n2.5,8\n3.5,6\n")
    cli(f"import {name} past.csv")
    assert "x" in cli("infer past.csv --metrics value=maximize")
    cli(f"export {name} backup.json")
    cli(f"restore backup.json --name {name}-copy")
    assert len(json.loads(cli(f"trials {name}-copy --json"))["trials"]) == 6
    assert json.loads(cli(f"best {name}-copy --json"))["trials"][0]["value"] == 9
    assert name in cli(f"list --search {name}")
    assert all("9" in cli(f"{command} {name}") for command in ("best", "trials"))


if __name__ == "__main__":
    from_python("python-" + secrets.token_hex(4))
    from_a_shell("shell-" + secrets.token_hex(4))
    print(quantiler.__file__)
