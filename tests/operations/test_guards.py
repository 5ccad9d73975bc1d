"""What a web page can make a browser send to an open server."""

import pytest

from tests.support.study import Study, definition_of, ok, refused

BROWSER = {"User-Agent": "Mozilla/5.0 (X11; Linux x86_64)", "Accept-Language": "en-GB,en;q=0.9"}


@pytest.fixture
def study(server):
    return Study(server.http, strategy="random")


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Referer": "https://other.example/page"},
        BROWSER,
    ],
    ids=str,
)
def test_another_site_changes_nothing(study, headers):
    http = study.http
    for response in (
        study.get("/suggest", headers),
        study.post("/suggestions", headers=headers),
        http.post("/studies", json=definition_of(), headers=headers),
        http.delete(study.path, headers=headers),
    ):
        refused(response, 403, "forbidden")
    assert study.trials() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch;prerender"},
        {"Purpose": "prefetch"},
        {"X-Moz": "prefetch"},
        {"X-Purpose": "Preview"},
        {"User-Agent": "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"},
        {"User-Agent": "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)"},
        {"User-Agent": "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5"},
        {"User-Agent": "TelegramBot (like TwitterBot)"},
    ],
    ids=str,
)
def test_a_prefetch_or_a_links_preview_starts_no_trial(study, headers):
    refused(study.get("/suggest", headers), 403, "forbidden")
    assert ok(study.get("/trials", headers))["trials"] == []


def test_our_own_pages_and_programs_get_through(server, study):
    for headers in (
        BROWSER | {"Sec-Fetch-Site": "same-origin"},
        BROWSER | {"Sec-Fetch-Site": "none"},
        BROWSER | {"Origin": server.url},
        BROWSER | {"Referer": server.url + "/"},
        {"User-Agent": "Mozilla/5.0 (Windows NT 10.0) PowerShell/7.4"},
        {"User-Agent": "pipetting-robot/2.0 (lab bot)"},
        {"User-Agent": "node", "Accept-Language": "*", "Sec-Fetch-Mode": "cors"},
    ):
        ok(study.get("/suggest", headers))


def test_another_site_may_link_to_a_study_but_not_read_it(study):
    response = study.get(headers={"Origin": "https://a.example", "Sec-Fetch-Site": "cross-site"})
    assert response.status_code == 200
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example:80", "127.0.0.1.x", "["]
)
def test_an_unknown_host_name_is_refused(study, host):
    detail = refused(study.get(headers={"Host": host}), 403, "forbidden")
    assert "QUANTILER_ALLOWED_HOSTS" in detail
    ok(study.http.get("/healthz", headers={"Host": host}))


@pytest.mark.parametrize("host", ["LocalHost:8000", "localhost.", "[::1]:8000", "192.0.2.7"])
def test_loopback_names_and_bare_addresses_are_known(study, host):
    ok(study.get(headers={"Host": host}))


def test_a_server_on_loopback_gives_no_warning(server):
    assert "beyond loopback" not in server.log
