"""Optuna's own cases for samplers; all but the one for samplers of a single objective."""

import pytest
from optuna.testing import pytest_samplers as cases
from quantiler.optuna import QuantilerSampler

from tests.support.processes import Server, run_command


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With no worker: the cases are about the sampler, and each result would start a refit."""
    url = f"sqlite:///{tmp_path_factory.mktemp('db')}/quantiler.db"
    run_command(url, "migrate")
    with Server(url, "api") as running:
        yield running


class TestQuantilerSampler(
    cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase, cases.MultiObjectiveSamplerTestCase
):
    @pytest.fixture
    def sampler(self, name):
        return lambda: QuantilerSampler(name, strategy="random")
