"""`run --setup`, `--template` and `--dry-run`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import quantiler
from quantiler import Bool, Float, Int, Invalid
from quantiler._cli.program import FileTemplate, Program
from quantiler._cli.template import ShellTemplate

AWKWARD = "a  b; touch made $(touch made) `touch made` '\"\\ * {on} $HOME\n#"
SPACE = {
    "text (raw)": {"type": "categorical", "choices": [AWKWARD]},
    "on": Bool(),
    "size": Int(1, 9, when={"on": [True]}),
}
POINT = {"text (raw)": AWKWARD, "on": False}


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("printf '<%s>' {text (raw)}", f"<{AWKWARD}>"),
        ("printf '<%s>' '{text (raw)}' \"$V{text (raw)}\"", f"<{AWKWARD}><v{AWKWARD}>"),
        ("printf '<%s>' \"it's {text (raw)}\" a\\'{trial}", f"<it's {AWKWARD}><a'7>"),
        ("f() { printf %s {trial}x; }; f other", "7x"),
        ("X={text (raw)} sh -c 'printf %s \"$X\"'", AWKWARD),
        ("cd .&&printf '<%s>' -O2 {on?-f} '{on?-g}' --size {size} 2>&1|cat", "<-O2>"),
        ("printf '<%s>' {size:-'a b'} $(echo {trial}) {{on}} " + "{trial} " * 8, "<a b><7><{on}>"),
    ],
)
def test_a_shell_reads_the_setup_but_never_a_value(line, printed):
    template = ShellTemplate(line, SPACE)
    for words in (template.fill(POINT, 7), ["sh", "-c", template.show(POINT, 7)]):
        output = subprocess.check_output(words, env=os.environ | {"V": "v"}, text=True)
        assert output == printed + "<7>" * 8 * line.endswith(" ")
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("echo 'a", "not closed"),
        (" ", "empty"),
        ("cc -O2 {size} a.c", "has a `when`"),
        ("cat <<END\n{on}\nEND", "--template"),
    ],
)
def test_a_setup_in_doubt_is_refused(line, cause):
    with pytest.raises(Invalid, match=cause):
        ShellTemplate(line, SPACE)


def test_without_a_shell_the_setup_is_a_list_of_words(monkeypatch):
    monkeypatch.setattr("quantiler._cli.process.IS_WINDOWS", True)
    words = ShellTemplate(r'C:\cl "a b.c" {on?/O2} /Fe{trial}', SPACE).fill(POINT, 7)
    assert words == [r"C:\cl", "a b.c", "/Fe7"]
    with pytest.raises(Invalid, match="once for each command"):
        ShellTemplate("a && b", SPACE)


def filled(content, point=POINT):
    Path("a=b.in").write_bytes(content)
    FileTemplate("a=b.in=out", SPACE).write(point, 7)
    return Path("out").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": {"b": [{}]}, "c": {"d":1}}',
        b"events {}\r\nhttp { server { location ~ ^/\\d{2,3}$ {deny all;} set $x ${host}; } }",
        b"\xef\xbb\xbf{{ jinja }} {{end}} %{User-Agent}i {3} caf\xe9",
    ],
)
def test_other_braces_and_bytes_pass_through_a_template(content):
    assert filled(content + b"{on}") == content + b"false"


def test_a_template_is_filled_once_and_leaves_out_what_is_inactive():
    content = b'{text (raw)}|{size?size = {size}\n}{"n":{size:-0}} {{on}} \\{host} {trial}'
    assert filled(content) == f'{AWKWARD}|{{"n":0}} {{on}} {{host}} 7'.encode()
    assert b'|size = 3\n{"n":3}' in filled(content, POINT | {"on": True, "size": 3})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{sise:-1}", "Did you mean {size:-"),
        (b"workers {workers};", r"{workers} names no parameter. To keep it, write \\{workers}"),
        (b"{size}", "size has a `when`"),
        ("{on}".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_template_in_doubt_is_refused(content, cause):
    with pytest.raises(Invalid, match=cause):
        filled(content)
    assert not Path("out").exists()


@pytest.mark.parametrize("written", ["{{ on }}", "{{on}}", "{ on }", "{text (row)}"])
def test_a_parameter_that_a_template_nearly_names_is_not_silently_left_out(written):
    Path("a.in").write_text(written)
    with pytest.raises(Invalid, match=r"is no placeholder. Did you mean \{(on|text \(raw\))\}"):
        Program(["true"], [], ["a.in=a"], SPACE)
    assert Program(["true", "{on}{text (raw)}"], [], ["a.in=a"], SPACE).unused == ["size"]


def test_a_target_is_as_private_as_its_template():
    Path("a=b.in").touch(mode=0o600)
    filled(b"password")
    assert Path("out").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def file(name):
    definition = {"direction": "minimize", "strategy": "random", "parameters": {"x": Float(0, 1)}}
    Path(f"{name}.json").write_text(json.dumps(definition))
    Path("3.in").write_text("{x}")
    return f"{name}.json"


@pytest.mark.parametrize(
    ("templates", "cause"),
    [
        (["3.in=./3.in"], "would overwrite"),
        (["3.in=link"], "would overwrite"),
        (["3.in=hard"], "would overwrite"),
        (["3.in={trial}.in"], "would overwrite"),
        (["3.in=FILE"], "would overwrite"),
        (["3.in=a", "3.in=sub/../a"], "twice"),
        (["3.in=."], "is a folder"),
        (["3.in={x}.conf"], "may hold only {trial}"),
        (["3.in"], "takes FILE=TARGET"),
        (["absent=a"], "cannot read the template absent"),
    ],
)
def test_a_target_that_would_lose_a_file_is_refused_at_once(cli, name, file, templates, cause):
    Path("link").symlink_to("3.in")
    Path("hard").hardlink_to("3.in")
    options = [f"--template={each.replace('FILE', file)}" for each in templates]
    assert cause in cli("run", file, *options, "--", "echo", 1, status=1).stderr
    assert (Path("3.in").read_text(), quantiler.list_studies(name)) == ("{x}", [])


@pytest.mark.slow
def test_the_setup_runs_once_a_trial_untimed_and_its_output_is_no_result(new_study, cli):
    study = new_study(metrics={"value": {"goal": "minimize"}, "time": {}})
    setups = ["--setup", "echo {x} >> built; sleep 0.3", "--setup", "tail -1 built > last; echo 9"]
    options = ["--trials=1", "--repeats=2", "--measure=time", "--timeout=0.25", "--logs=logs"]
    shown = cli("run", study.name, *setups, *options, "--", "cat", "last").stderr
    trial = study.trial(0)
    assert trial.value == trial.params["x"] == float(Path("built").read_text())
    assert (trial.censored, Path("logs/0-setup.out").read_text()) == ({}, "9\n")
    assert "Not in the command" not in shown
    assert sorted(map(str, Path().iterdir())) == ["built", "last", "logs", "spool"]


@pytest.mark.parametrize(
    ("setup", "state", "reason"),
    [
        ("echo no such flag >&2; exit 2", "failed", "setup: exit status 2"),
        ("echo no such flag >&2; exec sleep 60", "failed", "setup: passed the time limit of 0.1 s"),
        ("echo no such flag >&2; ./absent", "cancelled", None),
    ],
)
@pytest.mark.slow
def test_a_setup_that_fails_fails_its_trial(new_study, cli, setup, state, reason):
    study = new_study()
    options = ["--trials=1", "--setup", setup, "--setup-timeout=0.1"]
    assert "no such flag" in cli("run", study.name, *options, "--", "touch", "ran", status=1).stderr
    assert (study.trial(0).state, study.trial(0).details["reason"]) == (state, reason)
    assert not Path("ran").exists()


def results_are_their_own(name, count):
    trials = quantiler.load_study(name).trials()
    return [trial.value - trial.params["x"] for trial in trials] == [0] * count


def test_parallel_trials_with_files_of_their_own_run_side_by_side(cli, name, file):
    options = ["--template=3.in=conf/{trial}", "--setup=cp conf/{trial} {trial}.out"]
    script = "until [ -e 0.out -a -e 1.out ]; do sleep 0.01; done; cat {trial}.out"
    cli(
        "run",
        file,
        "--trials=2",
        "--parallel=2",
        "--timeout=20",
        *options,
        "--",
        "sh",
        "-c",
        script,
    )
    assert results_are_their_own(name, 2)


SHARING = [["--template=3.in=shared"], ["--setup=echo {x} > shared; touch {trial}.log"]]
SLOW_READER = ["--", "sh", "-c", "sleep 0.05; cat shared"]


@pytest.mark.parametrize("options", SHARING)
@pytest.mark.slow
def test_parallel_trials_that_would_share_a_file_or_a_build_take_turns(cli, name, file, options):
    shown = cli("run", file, "--trials=3", "--parallel=3", *options, *SLOW_READER).stderr
    assert "one at a time" in shown
    assert results_are_their_own(name, 3)


@pytest.mark.slow
@pytest.mark.parametrize("options", SHARING)
def test_two_runs_in_one_folder_take_turns_too(name, file, options):
    words = [sys.executable, "-m", "quantiler", "run", file, "--trials=4", *options, *SLOW_READER]
    with subprocess.Popen(words) as first, subprocess.Popen(words) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert results_are_their_own(name, 8)


def test_a_dry_run_shows_each_switch_both_ways_and_touches_nothing(cli, name):
    Path("flags.yaml").write_text(
        "direction: minimize\nbaseline: {level: -O2, unroll: false}\nparameters:\n"
        "  level: [-O1, -O2, a b]\n  unroll: {type: bool}\n"
        "  times: {type: int, low: 2, high: 2, when: {unroll: [true], level: [a b]}}"
    )
    Path("conf.in").write_text("same\nlevel {level}\n")
    setup = "cc {level} {unroll?-funroll} {times?-n{times}} a.c && touch built"
    words = ["run", "flags.yaml", "--dry-run", "--name", name, "--setup", setup]
    words += ["--template=conf.in=conf", "--logs=logs", "--", "touch", "{trial}"]
    lines = cli(*words).stdout.splitlines()
    assert lines[:4] == [
        "# level=-O2 unroll=false",
        "#   conf: level -O2",
        "cc -O2 a.c && touch built",
        "touch 0",
    ]
    assert "cc 'a b' -funroll -n2 a.c && touch built" in lines
    assert sorted(map(str, Path().iterdir())) == ["conf.in", "flags.yaml"]
    assert quantiler.list_studies(name) == []


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("parameters: {x: {type: float, low: 0, hihg: 1}}", "Did you mean 'high'?"),
        ("parameters: {x: 3}", "parameters.x"),
        ("parameters: {x: {type: bool, when: {x: [true]}}}", "cycle"),
        ("parameters: [x]", "parameters"),
        ("parameters: {x: [1, 2]}\nconstraints: [x > 2]", "constraints"),
    ],
)
def test_a_fault_of_the_definition_is_named(cli, name, fields, cause, options):
    Path("s.yaml").write_text(f"direction: minimize\n{fields}")
    assert cause in cli("run", "s.yaml", *options, "--", "echo", "{x}", status=1).stderr


def test_a_dry_run_keeps_the_constraints_and_asks_for_no_trial(new_study, cli):
    study = new_study({"x": Float(0, 1), "y": Float(0, 1)}, constraints=["x + y <= 0.6"])
    answer = cli("run", study.name, "--dry-run", "--fixed=x=0.5", "--json", "--", "echo", "{x}")
    shown = [(each["command"], each["params"]["y"] <= 0.1) for each in answer["samples"]]
    assert shown == [("echo 0.5", True)] * 3
    assert study.trials() == []
