"""The commands of docs/files.md, run as a reader would run them."""

from tests.support.guides import ROOT, follow
from tests.support.study import ok


def test_the_guides_commands(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    follow("docs/files.md", QUANTILER_URL=server.url)
    trials = ok(server.http.get("/studies/amidation/trials"))["trials"]
    assert [trial["state"] for trial in trials] == ["completed"] * 12
    assert [trial["value"] for trial in trials[:4]] == [0.12, 0.41, 0.9, 0.33]
    assert ok(server.http.get("/studies/amidation-copy/trials"))["trials"] == trials
