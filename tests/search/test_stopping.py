import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import Invalid
from app.domain.stopping import EarlyStopping
from app.domain.validation import parse
from app.search.stopping.config import AutoStoppingConfig
from app.search.stopping.forecast import Trend, forecast, lower_bound
from app.search.stopping.length import expected_length
from app.search.stopping.rules import asha_rung
from benchmarks.features.stopping import LocalRungs

RULES = ("auto", "median", "asha")
T = np.arange(1, 61)


def rule(name, is_noisy=False, **options):
    return LocalRungs(EarlyStopping(name=name, **options), is_noisy)


def run(rungs, curve, steps=None, result=lambda losses: losses[-1], completes=True, **params):
    """After how many reports the trial was stopped; None if it was not."""
    losses = np.array(curve, dtype=float).reshape(len(curve), -1)
    rungs.begin(params)
    for count, (step, loss) in enumerate(zip(T if steps is None else steps, losses, strict=False)):
        if rungs.stops(int(step), loss):
            return count + 1
    if completes:
        rungs.finish(result(losses).tolist())
    return None


def after(rungs, curves, **how):
    """The rungs once the curves have run, the worst first so that none is stopped."""
    for curve in curves:
        assert run(rungs, curve, **how) is None
    return rungs


def decay(end, time, start=1.0):
    return end + (start - end) * np.exp(-T / time)


def flat(loss, count=60):
    return [loss] * count


FAST = [decay(end, 2) for end in (0.36, 0.34, 0.32, 0.3)]


@pytest.mark.parametrize("name", RULES)
class TestEveryRule:
    def test_a_hopeless_trial_is_stopped_and_a_leader_is_not(self, name):
        rungs = after(rule(name), FAST)
        assert run(rungs, decay(0.8, 2)) <= 10
        assert run(rungs, flat(0.9)) <= 4
        assert run(rungs, decay(0.2, 2)) is None

    def test_nothing_is_stopped_without_others_or_by_a_tie(self, name):
        after(rule(name), [flat(1.0)] * 8)

    def test_min_step_max_step_and_min_trials_hold(self, name):
        assert 20 <= run(after(rule(name, min_step=20), FAST), flat(0.9)) <= 26
        assert run(after(rule(name, min_trials=5), FAST), flat(0.9)) is None
        late = after(rule(name, max_step=8), FAST)
        assert run(late, flat(0.9), steps=range(8, 60)) is None

    @pytest.mark.parametrize("steps", [[1, 2, 3, 4], [100, 200, 300, 400], [0, 1, 2, 3, 4]])
    def test_a_run_is_not_stopped_at_the_step_where_others_completed(self, name, steps):
        rungs = after(rule(name, min_step=steps[-1]), [flat(0.1)] * 3, steps=steps)
        assert run(rungs, flat(0.9), steps, completes=False) is None
        assert run(rungs, flat(0.9), [*steps, 4 * steps[-1]]) is None

    def test_max_step_tells_that_runs_go_on_after_their_last_report(self, name):
        rungs = after(rule(name, min_step=4, max_step=20), [flat(0.1, 4)] * 3 + [flat(0.05, 20)])
        assert run(rungs, flat(0.9, 4)) == 4

    def test_each_usual_length_is_spared_and_a_rare_one_is_not(self, name):
        def verdict(short_runs):
            rungs = after(rule(name, min_step=4), [flat(0.1, 4)] * short_runs + [flat(0.1)] * 9)
            return run(rungs, flat(0.9, 4))

        assert (verdict(short_runs=3), verdict(short_runs=1)) == (None, 4)

    @pytest.mark.parametrize("lucky", [0, 1, 3])
    def test_one_lucky_step_does_not_set_the_bar(self, name, lucky):
        rungs = after(rule(name, min_step=4), [flat(0.3, 12)])
        run(rungs, [0.05 if index == lucky else 0.9 for index in range(12)])
        assert run(rungs, flat(0.15, 12)) is None

    @pytest.mark.parametrize("step", [4, 16])
    def test_one_bad_step_is_forgiven(self, name, step):
        assert run(after(rule(name), FAST), np.where(step == T, 1e3, decay(0.1, 1))) is None

    def test_with_several_goals_the_front_goes_on(self, name):
        front = [np.column_stack([decay(end, 2), flat(1 - end)]) for end in (0.2, 0.3, 0.4, 0.5)]
        rungs = after(rule(name), front)
        assert run(rungs, np.column_stack([flat(0.95), flat(0.1)])) is None
        assert run(rungs, np.column_stack([flat(0.95), flat(0.9)])) <= 4

    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(
        st.lists(st.lists(st.floats(-1.7e308, 1.7e308), min_size=1, max_size=9), max_size=7),
        st.sets(st.integers(0, 12) | st.integers(0, 2**53), min_size=9, max_size=9),
    )
    def test_any_numbers_leave_finite_records(self, name, curves, steps):
        rungs = rule(name)
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            for curve in curves:
                run(rungs, curve, sorted(steps))
        rungs.begin({})
        assert all(np.isfinite(rungs.others(rung, 9)).all() for rung in range(430))


class TestAsha:
    OPTIONS = EarlyStopping(name="asha", min_step=2, reduction_factor=3, max_step=54)

    def test_each_rung_is_reached_once(self):
        reached = {step: asha_rung(self.OPTIONS, [step - 1, step]) for step in range(1, 54)}
        assert {k: rung for k, rung in reached.items() if rung is not None} == {2: 0, 6: 1, 18: 2}

    @pytest.mark.parametrize(("steps", "rung"), [([], None), ([0], None), ([20], 2), ([1, 7], 1)])
    def test_steps_may_jump(self, steps, rung):
        assert asha_rung(self.OPTIONS, steps) == rung

    @pytest.mark.parametrize(("own", "stop"), [(-1, None), (2.5, None), (3, 2), (9, 2)])
    def test_the_best_third_goes_on_and_so_does_a_near_miss(self, own, stop):
        rungs = after(LocalRungs(self.OPTIONS), [flat(x, 3) for x in range(7, -1, -1)])
        assert run(rungs, flat(own, 3)) == stop


@pytest.mark.parametrize(("own", "stop"), [(2.9, None), (3, None), (3.1, 1)])
def test_the_median_is_the_bar(own, stop):
    assert run(after(rule("median"), [flat(x) for x in (50, 4, 3, 2, 1)]), flat(own)) == stop


class TestAuto:
    @pytest.mark.parametrize("slow", [decay(0.2, 8), decay(0.1, 15), decay(0.1, 30), 1 - 0.013 * T])
    def test_a_slow_starter_survives_where_the_other_rules_stop_it(self, slow):
        verdicts = [run(after(rule(name), FAST), slow) for name in RULES]
        assert verdicts == [None, 1, 1]

    def test_one_too_slow_to_arrive_is_stopped(self):
        assert run(after(rule("auto"), FAST), decay(0.1, 1000)) <= 10

    def test_a_leader_that_overfits_is_stopped(self):
        rungs = after(rule("auto"), [decay(end, 10) for end in (0.3, 0.25, 0.2)])
        assert run(rungs, decay(0.3, 1) + 0.004 * T) <= 20

    def test_a_plateau_is_sat_out_if_earlier_curves_left_theirs(self):
        def verdict(drop):
            earlier = [np.where(T < 40, level, level - drop) for level in (0.62, 0.6)]
            earlier.append(np.where(T < 40, 0.58, 0.58 - 1.2 * drop))
            return run(after(rule("auto"), earlier), np.where(T < 40, 0.6, 0.1))

        assert verdict(drop=0.3) is None
        assert verdict(drop=0.0) <= 4

    def test_the_bound_narrows_late_and_only_after_several_curves_kept_to_their_trends(self):
        def deviations(step=30, count=6, drop=0.0):
            config, ends = AutoStoppingConfig(), np.linspace(0.3, 0.4, count + 1)
            losses = np.column_stack([decay(end, 9) for end in ends])
            curves = Trend.of(T[:step], losses[:step], config)
            given = curves, np.full(count + 1, 60 / step), losses[-1, :-1] - drop, config
            mean, deviation = forecast(*given)
            return (mean - lower_bound(*given)) / deviation

        assert deviations() == pytest.approx(0.9)
        doubtful = [deviations(step=4), deviations(count=3), deviations(drop=0.2)]
        assert doubtful == pytest.approx([2.6] * 3)

    def test_a_record_is_kept_only_where_the_best_checkpoint_counts(self):
        earlier = [flat(0.4, 3) + flat(0.6, 57), flat(0.35, 3) + flat(0.5, 57)]
        curve = flat(0.3, 3) + flat(0.9, 57)
        by_best = after(rule("auto"), earlier, result=lambda losses: losses.min(axis=0))
        assert run(by_best, curve) is None
        assert run(after(rule("auto"), earlier), curve) <= 15

    @pytest.mark.parametrize("steps", [T - 1, 500 * T, 500 * (T - 1), 10**6 + T])
    def test_any_spacing_of_steps(self, steps):
        rungs = after(rule("auto"), FAST, steps=steps)
        assert run(rungs, decay(0.8, 2), steps) <= 12
        assert run(rungs, decay(0.1, 15), steps) is None

    def test_trials_may_report_at_steps_of_their_own(self):
        rungs, steps = after(rule("auto"), FAST), np.array([2, 5, 6, 11, 19, 20, 33, 47, 60])
        assert run(rungs, decay(0.8, 2)[steps - 1], steps) <= 4
        assert run(rungs, decay(0.1, 15)[steps - 1], steps) is None

    def test_units_do_not_matter(self):
        def verdicts(scale, shift):
            rungs, random = rule("auto"), np.random.default_rng(0)
            curves = [decay(random.uniform(0, 0.5), random.uniform(2, 20)) for _ in range(15)]
            return [run(rungs, scale * curve + shift) for curve in curves]

        assert verdicts(1, 0) == verdicts(1e-9, 0) == verdicts(1e6, -1e9)
        assert len(set(verdicts(1, 0))) > 3

    def test_a_run_is_not_thrown_away_at_its_end(self):
        rungs = after(rule("auto"), [flat(0.5, 16)])
        assert run(rungs, flat(0.4, 13) + flat(0.9, 3)) is None

    def test_a_short_run_sets_the_bar_for_longer_ones(self):
        rungs = after(rule("auto", min_step=10), [flat(0.5), flat(0.2, 5)])
        assert run(rungs, flat(0.4)) == 11

    def test_a_diverged_run_does_not_blunt_the_rule(self):
        rungs = after(rule("auto"), [np.exp(T), *FAST])
        assert run(rungs, decay(0.8, 2)) <= 10
        assert run(rungs, np.exp(T)) <= 5

    def test_before_any_completes_only_those_going_nowhere_are_stopped(self):
        rungs = after(rule("auto"), FAST, completes=False)
        assert run(rungs, decay(0.1, 15), completes=False) is None
        assert run(rungs, flat(1.0)) == 3

    def test_under_noise_the_luckiest_result_is_not_the_bar(self):
        earlier = [flat(loss) for loss in (0.9, 0.8, 0.7, 0.6, 0.5, 0.1)]
        assert run(after(rule("auto"), earlier), flat(0.4)) == 3
        assert run(after(rule("auto", is_noisy=True), earlier), flat(0.4)) is None


class TestRunsOfDifferentLengths:
    @staticmethod
    def annealed(end, epochs):
        """The schedule stretches with the run, so a long one trails at every step."""
        return end + 0.6 * np.cos(np.pi / 2 * T[:epochs] / epochs) ** 2

    @pytest.mark.parametrize("earlier", [[10], [10, 12, 15], [20, 10, 30]])
    @pytest.mark.parametrize("shape", ["slow", "annealed"])
    def test_a_long_winner_is_not_stopped(self, earlier, shape):
        rungs = rule("auto")
        for place, epochs in enumerate(earlier):
            run(rungs, decay(0.4 - place / 50, 3)[:epochs], epochs=epochs, width=7 + place)
        winner = decay(0.15, 25) if shape == "slow" else self.annealed(0.15, 60)
        assert run(rungs, winner, epochs=60, width=3) is None

    def test_a_run_that_ends_too_soon_to_arrive_is_stopped(self):
        def verdict(epochs):
            rungs = rule("auto")
            for end, length in ((0.32, 50), (0.3, 60)):
                run(rungs, decay(end, 2)[:length], epochs=length)
            return run(rungs, decay(0.1, 30)[:epochs], epochs=epochs)

        assert verdict(60) is None and verdict(15) <= 10

    @pytest.mark.parametrize("name", RULES)
    def test_a_run_is_not_stopped_at_its_own_last_step(self, name):
        rungs = rule(name, min_step=16)
        for epochs in (30, 40, 50):
            run(rungs, flat(0.1, epochs), epochs=epochs)
        assert run(rungs, flat(0.9, 16), epochs=16) is None
        assert run(rungs, flat(0.9, 45), epochs=45) == 16

    @pytest.mark.parametrize(
        ("length", "expected"),
        [
            (lambda epochs, batch: 200, 200),
            (lambda epochs, batch: epochs - 1, 60),
            (lambda epochs, batch: 50_000 // batch, 6_250),
            (lambda epochs, batch: epochs * (50_000 // batch), 375_000),
            (lambda epochs, batch: (epochs * batch) % 37, None),
        ],
    )
    def test_the_length_is_read_from_the_parameters(self, length, expected):
        earlier = [{"epochs": a, "batch": b} for a, b in [(10, 32), (25, 128), (14, 48)]]
        others = [(each | {"rate": 0.1}, length(**each)) for each in earlier]
        found = expected_length({"epochs": 60, "batch": 8, "rate": 0.2}, others)
        assert found == (expected and pytest.approx(expected, rel=0.05))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "asha", "min_step": 5, "max_step": 5}, "max_step"),
        ({"name": "auto", "reduction_factor": 3}, "an option of 'asha'"),
        ({"name": "median", "min_trials": 51}, "at most 50"),
        ({"name": "hyperband"}, "'auto', 'median' or 'asha'"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(Invalid, match=cause):
        parse(EarlyStopping, options)
