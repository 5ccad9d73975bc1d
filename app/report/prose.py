"""The report's sentences: what was asked, what was found, how sure that is, and what to do next."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version

from app.domain.metrics import Metric
from app.domain.parameters import Bounds, RangeParameter
from app.domain.trials import TrialState
from app.figures.text import value_text
from app.report.findings import Findings
from app.search.analysis.sentences import counted, noise_warning, rounded
from app.storage import figures
from app.studies import sources
from app.studies.views import Document

_MAX_NAMED = 8
_LEAST_SHARE = 0.05
_ORIGINS = {
    "initial": "from a design that did not depend on the results",
    "model": "chosen by the strategy",
    "fallback": "spread over the space while no model was ready",
    "user": "given by users",
    "confirmation": "run to confirm a finding",
}
_VERDICTS = {
    "better": "The fresh runs support replacing the baseline with the confirmed settings.",
    "worse": "Keep the baseline: the candidate did worse in the fresh runs.",
    "unclear": "Keep the baseline for now, as the fresh runs do not show a better candidate.",
    "pending": "Finish the confirmation's remaining runs before deciding.",
}


def sentences(texts: Iterable[str | None]) -> list[str]:
    """Return the texts that are there, each once and with a full stop."""
    return list(dict.fromkeys(text.rstrip(".") + "." for text in texts if text))


def listed(names: Iterable[str]) -> str:
    """Return "a, b and c", or the first few of many."""
    every = list(names)
    shown = every[:_MAX_NAMED] + [f"{len(every) - _MAX_NAMED} more"] * (len(every) > _MAX_NAMED)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def asked(findings: Findings) -> Iterator[str]:
    """Yield the study's question."""
    definition = findings.definition
    chosen = listed(x for x in definition.parameters if x not in definition.contexts)
    if goals := [_goal(name, metric) for name, metric in definition.goals.items()]:
        limited = {name: x for name, x in definition.outcomes.items() if x.is_constrained}
        limits = [f"{_subject(name, x)} {bounds_text(x)}" for name, x in limited.items()]
        keeping = f", with {listed(limits)}" if limits else ""
        yield f"The study looked for the settings of {chosen} that {listed(goals)}{keeping}"
    else:
        yield f"The study mapped the effect of {chosen} on {listed(definition.outcomes)}"
    if definition.contexts:
        yield f"Each trial was given its {listed(definition.contexts)}, which was not chosen"
    if definition.baseline:
        yield "The baseline is the settings that were in use before"


def _goal(name: str, metric: Metric) -> str:
    if metric.target is not None:
        return f"bring {name} close to {value_text(metric.target)}"
    return f"{metric.goal} {_subject(name, metric)}"


def _subject(name: str, metric: Metric) -> str:
    return f"the pass rate of {name}" if metric.is_binary else name


def bounds_text(bounds: Metric | Bounds) -> str:
    """Return "at least 1 and at most 2", or one half of that."""
    ends = ("at least", bounds.min), ("at most", bounds.max)
    return " and ".join(f"{words} {value_text(x)}" for words, x in ends if x is not None)


def found(findings: Findings) -> Iterator[str | None]:
    """Yield the answer, with the most trustworthy evidence first."""
    counters, best, goals = findings.study.row.counters, findings.best, findings.definition.goals
    results, confirmed = counted(counters.completed, "result"), findings.confirmed
    if not counters.completed:
        ended = f", and {counted(counters.failed, 'trial')} failed" if counters.failed else ""
        yield f"Nothing has been found yet: no trial has completed{ended}"
        return
    if confirmed:
        yield f"The outcome of the confirmation by fresh runs: {_lowered(confirmed['summary'])}"
    if findings.is_noise:
        subject = "Apart from that, the search" if confirmed else "The search"
        yield f"{subject} found nothing that can be told from noise"
        if not confirmed:
            yield f"In {results}, the differences in {listed(findings.noise)} may all be chance"
        return
    if not goals:
        yield f"The study has {results}"
    elif not best.trials:
        yield "No trial meets all the requirements yet"
    elif not confirmed or len(goals) > 1:
        yield best.summary
    elif (leader := findings.best_trials[0]).params != confirmed["candidate"]["params"]:
        yield f"Trial {leader.number} leads the search with other settings than the candidate's"
    if len(goals) > 1 and len(findings.best_trials) > 1:
        ranges = (f"{name} from {_span(findings, name)}" for name in goals)
        yield f"Each is a trade-off that no other trial beats in every goal, with {listed(ranges)}"
    for metric in findings.predictable:
        if len(findings.sample.varying) > 1 and metric not in findings.effects:
            name = findings.sample.by_importance(metric)[0]
            yield f"The parameter that matters most to {metric} is {name}"
    yield from (each["summary"] for each in findings.effects.values())


def _lowered(text: str) -> str:
    """Drop a leading verdict's colon and capital, so that the text can follow a colon."""
    verdict, colon, rest = text.partition(": ")
    return f"{verdict.lower()}; {rest}" if colon and verdict.lower() in _VERDICTS else text


def _span(findings: Findings, metric: str) -> str:
    values = [
        (findings.best.trials[row.number].get("estimates") or row.metrics or {})[metric]
        for row in findings.best_trials
    ]
    return " to ".join(rounded(min(values), max(values)))


def certainty(findings: Findings) -> Iterator[str | None]:
    """Yield what the answer rests on, and the reasons to doubt it."""
    best, definition = findings.best, findings.definition
    if not findings.study.row.counters.completed:
        yield "There is nothing to judge yet"
        return
    if confirmed := findings.confirmed:
        yield _basis(confirmed)
        yield from confirmed["warnings"]
    elif findings.is_noise:
        yield "This does not prove that nothing matters: a small effect can hide in the noise"
    elif any(each.get("estimates") or each.get("interval") for each in best.trials.values()):
        yield "The figures are estimates that allow for noise, and no fresh runs confirm them yet"
    elif best.trials:
        yield (
            "This rests on single runs, and no fresh runs confirm it. If results vary from run "
            "to run, the best of many is partly luck, and a repeat will tend to be worse"
        )
    about_noise = [noise_warning(name, len(definition.goals) == 1) for name in findings.noise]
    yield from [] if findings.is_noise else about_noise
    yield from (warning for warning in best.warnings if warning not in about_noise)
    yield from _about_the_model(findings)
    if best.trials and (contexts := definition.contexts):
        yield f"The best is over all values of {listed(contexts)}, and may not suit the others"


def _basis(comparison: Document) -> str:
    if not comparison["baseline"]:
        return f"The mean rests on {counted(comparison['pairs'], 'fresh run')} alone"
    return (
        f"The verdict rests on {counted(comparison['pairs'], 'pair')} of fresh runs in random "
        "order, so the luck of having been picked as the best plays no part in it"
    )


def _about_the_model(findings: Findings) -> Iterator[str]:
    study, analysis = findings.study, findings.analysis
    if study.compiled.bandit:
        return
    if not sources.may_use_model(study, findings.sample.grant):
        yield "What the model says is left out, as it learned from a study that is not shared"
    elif not analysis:
        yield "There is no model yet that could tell a pattern from noise"
    else:
        told = findings.predictable + findings.noise
        others = [x for x in findings.metrics if x not in told and not findings.has_effects(x)]
        # Where the model has no shares, its caveats say why.
        silent = [x for x in others if not any(analysis.importance.get(x, {}).values())]
        yield from (caveat for name in silent for caveat in analysis.caveats.get(name, []))
        if unproven := [name for name in others if name not in silent]:
            yield f"No clear pattern shows in {listed(unproven)} yet, so differences may be noise"
        checked = [name for name in findings.predictable if name in analysis.accuracy]
        if errors := {x: float(f"{analysis.accuracy[x].rmse:.2g}") for x in checked}:
            sizes = listed(f"{value_text(error)} in {name}" for name, error in errors.items())
            yield f"For trials that it had not seen, the model's typical error was {sizes}"
        if lag := study.row.model.data_version - study.row.model.analysis_version:
            yield f"The model had not yet seen the latest {counted(lag, 'change')}"


def next_steps(findings: Findings) -> Iterator[str | None]:
    """Yield what the evidence calls for."""
    counters, definition = findings.study.row.counters, findings.definition
    comparison, waiting = findings.comparison, counters.running + counters.queued
    if comparison and (comparison["baseline"] or comparison["verdict"] == "pending"):
        yield _VERDICTS[comparison["verdict"]]
        if more := comparison["more_pairs"]:
            yield f"To settle it, run about {counted(more, 'more pair')}"
        return
    if waiting:
        yield f"Report the results of the {counted(waiting, 'trial')} still to be finished"
    if not counters.completed:
        yield "Find out why trials fail" if counters.failed else "Run some trials to their end"
    elif findings.is_noise:
        yield (
            "Do not change any settings on this evidence. Reduce the noise, repeat runs, or try "
            "wider ranges or other parameters"
        )
    elif not definition.goals:
        yield "Run more trials if the model's error is too large for your purpose"
    elif not findings.best.trials:
        yield "Run more trials, widen the ranges, or check that the requirements can be met"
    elif comparison:
        yield "To learn whether this beats the settings in use, set a baseline and confirm again"
    else:
        choose = "Choose one trade-off from the front, and confirm it"
        against = "against the baseline " if definition.baseline else ""
        start = "Confirm the best settings" if definition.single_goal else choose
        yield f"{start} {against}with fresh runs before relying on the result"
        yield from _at_bounds(findings)
        if fits := [each["negligible"] for each in findings.effects.values()]:
            idle = [name for name in fits[0] if all(name in each for each in fits)]
            yield f"To optimize further, consider fixing {listed(idle)}" if idle else None
        yield findings.outlook


def _at_bounds(findings: Findings) -> Iterator[str]:
    """Name the parameters that matter, and whose best value is an end of their range."""
    goal, analysis = findings.definition.single_goal, findings.analysis
    if not (analysis and goal in findings.predictable and findings.best_trials):
        return
    ends = [
        name
        for name, value in findings.best_trials[0].params.items()
        if isinstance(each := findings.definition.parameters[name], RangeParameter)
        if value in (each.low, each.highest) and not (each.fidelity or each.context)
        if analysis.importance[goal][name] >= _LEAST_SHARE
    ]
    if ends:
        yield f"The best trial is at an end of the range of {listed(ends)}; try beyond, if you can"


def method(findings: Findings) -> Iterator[str]:
    """Yield how the trials were chosen and analysed."""
    study, definition = findings.study, findings.definition
    counters, counts = study.row.counters, figures.count_by_source(study.connection, study.key)
    yield (
        f"Quantiler {version('quantiler-server')} ran this study with the strategy "
        f"“{definition.strategy.name}” and the seed {study.row.seed}"
    )
    if origins := [f"{counts[x]:,} {words}" for x, words in _ORIGINS.items() if x in counts]:
        states = (
            f"{count:,} {state}" for state in TrialState if (count := getattr(counters, state))
        )
        yield f"It has {counted(counters.next_number, 'trial')} ({listed(states)})"
        yield f"By origin, there are {listed(origins)}"
    if (design := definition.initial_design) and design.model and "initial" in counts:
        yield f"The design is D-optimal for the {design.model} model, fitted by least squares"
    if count := len(sources.live(study.connection, study.row, findings.sample.grant)):
        yield f"The model also learned from {count} earlier {'study' if count == 1 else 'studies'}"
    if study.compiled.bandit:
        yield "An arm's estimate comes from the mean of its results, with an 80% interval"
    elif findings.analysis:
        yield (
            "Predictions, estimates and importance come from a Gaussian process and "
            "gradient-boosted trees, with 80% intervals. They are checked on held-out trials"
        )
        if counters.declared_noisy:
            yield "The model allows for the standard errors or blocks that results came with"
    if comparison := findings.comparison:
        level = f"{100 * comparison['level']:.4g}%"
        yield f"The confirmation is judged by its own runs alone, with {level} intervals"
