import numpy as np
import pytest

from app.search.models.trees import Trees, fit_trees

LINE = np.linspace(0, 1, 8)[:, None]


def test_eight_rows_are_enough_to_learn_from():
    low, high = fit_trees(LINE, LINE[:, 0]).predict(LINE[[0, -1]])
    assert low < 0.2 and high > 0.8


@pytest.mark.parametrize("label", [np.nan, 1e300])
def test_a_label_that_float32_cannot_hold_is_refused(label):
    with pytest.raises(ValueError, match="finite"):
        fit_trees(LINE, np.append(LINE[1:, 0], label))


def test_a_monotone_column_is_obeyed_against_the_data():
    assert np.ptp(fit_trees(LINE, -LINE[:, 0], monotone=[1]).predict(LINE)) == 0


def test_a_model_survives_as_text():
    trees = fit_trees(LINE, LINE[:, 0] ** 2)
    np.testing.assert_array_equal(
        Trees.from_text(trees.to_text()).predict(LINE), trees.predict(LINE)
    )
