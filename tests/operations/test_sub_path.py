"""Behind a proxy that serves us under a sub-path."""

import pytest

from tests.support.study import definition_of, ok

PROXY = {"X-Forwarded-Prefix": "/tools/q/"}


@pytest.mark.parametrize("passed_on", ["", "/tools/q"], ids=["stripped", "passed on"])
def test_every_address_keeps_the_sub_path(server, passed_on):
    http = server.http
    created = http.post(passed_on + "/studies", json=definition_of(), headers=PROXY)
    assert created.headers["location"] == "/tools/q/studies/" + ok(created, 201)["id"]
    redirect = http.get(passed_on + "/studies/", headers=PROXY)
    assert redirect.headers["location"] == server.url + "/tools/q/studies"
    assert ok(http.get(passed_on + "/openapi.json", headers=PROXY))["servers"] == [
        {"url": "/tools/q"}
    ]


@pytest.mark.parametrize("prefix", ["//other.example", "https://other.example", "/a;b", "a"])
def test_a_prefix_that_is_no_plain_path_is_ignored(server, prefix):
    created = server.http.post(
        "/studies", json=definition_of(), headers={"X-Forwarded-Prefix": prefix}
    )
    assert created.headers["location"].startswith("/studies/")
