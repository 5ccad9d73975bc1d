// What the model says: the settings to use, what more trials might bring, and what matters.

import { get, may, onStatus, postIdempotent, send } from "../lib/api.js";
import { useRequestFields } from "../lib/edits.js";
import { asAbsence } from "../lib/errors.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { useLoaded, useStudy } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { goalsOf, metricNamed, resultsOf, studyLink, titleOf } from "../lib/study.js";
import { Settings, TrialLink } from "../trials/cells.js";
import { ConfirmDialog } from "../trials/confirm.js";
import { FixedFields, readFixed } from "../trials/fields.js";
import { pendingTrialAt } from "../trials/result.js";
import { BarList, Button, Card, Empty, Facts, Notice, useAction, Warnings } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { DialogButton, Form } from "../ui/form.js";
import { Figure } from "./figure.js";
import { whyNoModel } from "./summary.js";

const WAIT_SECONDS = 20;
const TRADE_OFFS = 3;
const NOTABLE_RISK = 0.1;
const KEEPS_LIMITS = "Chance of keeping the limits";

/** Changes with the definition and the results; a correction shows as lag, and then as a new fit. */
const versionOf = (study) =>
  JSON.stringify([study.revision, resultsOf(study), study.model.lag || study.model.fitted_at]);

export function RecommendCard() {
  const { study, path, refresh } = useStudy();
  const edits = useRequestFields(`${study.id} recommend`, {});
  const [found, setFound] = useState(/** @type {any} */ (null));

  async function ask(fixed) {
    setFound(null);
    const count = goalsOf(study).length > 1 ? TRADE_OFFS : 1;
    const { recommendations, warnings } = await send("POST", `${path}/recommend`, {
      body: { fixed, count, wait: WAIT_SECONDS },
    });
    const isFixed = Object.keys(fixed).length > 0 && count === 1;
    const { trials = [] } = isFixed
      ? await get(`${path}/best`, { fixed: JSON.stringify(fixed), wait: 0 })
      : {};
    setFound({ recommendations, warnings, tried: trials[0], version: versionOf(await refresh()) });
  }
  return html`
    <${Card} title="What should I use?" about="The settings that the model expects to be best, whether they were tried or not.">
      <${Form} keeps edits=${edits} read=${(form) => readFixed(form, study)} save=${ask} verb="Recommend settings">
        <${FixedFields} />
      <//>
      ${found && found.version !== versionOf(study) && html`<${Notice} kind="info">The study has changed since. Ask again to take that in.<//>`}
      <${Warnings} texts=${found?.warnings} />
      ${found?.recommendations.map((each) => html`<${Recommendation} ...${each} />`)}
      ${found?.recommendations.length === 0 && html`<p class="muted">No allowed point has these values.</p>`}
      ${
        found?.tried &&
        html`<p class="muted">The best that was tried with these values is <${TrialLink} number=${found.tried.number}>trial ${found.tried.number}<//>, which gave ${format.resultOf(found.tried, goalsOf(study)[0].name)}.</p>`
      }
    <//>`;
}

const approximately = (metric, value, interval, aside) =>
  html`<strong>≈ ${format.estimateOf(metric, value, interval)}</strong><span class="muted"> (${aside})</span>`;

/** With tolerances: how results will spread when the settings are missed by that much. */
function Production({ metrics, p_feasible: feasible }) {
  const { study } = useStudy();
  const spreads = Object.entries(metrics).map(([name, { mean, sd, interval }]) => {
    const metric = metricNamed(study, name);
    const scatter = `; the tolerances alone cause a standard deviation of ${format.estimate(sd, [0, sd])}`;
    const aside = `80% interval ${format.rangeOf(metric, interval)}${metric?.type === "binary" ? "" : scatter}`;
    return [name, approximately(metric, mean, interval, aside)];
  });
  return html`
    <section>
      <h3>In production, within the tolerances</h3>
      <${Facts} pairs=${[...spreads, [KEEPS_LIMITS, feasible !== null && format.percent(feasible)]]} />
    </section>`;
}

function Recommendation({ params, prediction, production, warnings }) {
  const { study, path, refresh } = useStudy();
  const action = useAction();
  const [queued, setQueued] = useState(/** @type {any} */ (null));
  const predicted = Object.entries(prediction?.metrics ?? {}).map(([name, { quantiles }]) => {
    const [[low, median, high], metric] = [quantiles, metricNamed(study, name)];
    if (low === high) return [name, html`<strong>${format.value(median)}</strong>`];
    const meaning = metric?.type === "binary" ? "the chance of a pass; likely" : "8 in 10 results:";
    const aside = `${meaning} ${format.rangeOf(metric, [low, high])}`;
    return [name, approximately(metric, median, [low, high], aside)];
  });
  const { p_fail: failure = 0, p_feasible: feasible = null } = prediction ?? {};
  const chances = [
    [KEEPS_LIMITS, feasible !== null && format.percent(feasible)],
    ["Chance of failure", failure >= NOTABLE_RISK && format.percent(failure)],
  ];
  async function queue() {
    const twin = await pendingTrialAt(study, params);
    const trial =
      twin ?? (await postIdempotent(`${path}/trials`, { trials: [{ params }] })).trials[0];
    setQueued({ ...trial, isNew: !twin });
    refresh();
  }
  return html`
    <section class="stack recommendation" aria-label="Recommendation">
      <${Settings} params=${params} />
      <${Facts} pairs=${[...predicted, ...chances]} />
      ${production && html`<${Production} ...${production} />`}
      <${Warnings} texts=${warnings} />
      ${
        queued &&
        html`<${Notice} kind="good"><${TrialLink} number=${queued.number}>Trial ${queued.number}<//> ${queued.isNew ? "is queued, and comes first when you ask for trials" : `has these settings, and is ${queued.state} already`}.<//>`
      }
      ${
        may("write") &&
        html`
        <div class="row">
          <${Button} onClick=${() => action.run(queue)}>Run this next<//>
          <${DialogButton} label="Confirm these settings" Opened=${ConfirmDialog} params=${params} />
        </div>`
      }
      ${action.failure}
    </section>`;
}

const HORIZONS = [5, 10, 20, 50, 100].map((count) => [count, `${count} more trials`]);

export function OutlookCard({ hasModel }) {
  const { study, path } = useStudy();
  const [{ trials }, setView] = useView(`${study.id} outlook`, { trials: 20 });
  const [outlook] = useLoaded(async () => {
    if (!hasModel) return null;
    return get(`${path}/outlook`, { trials, wait: 0 }).catch(onStatus([409, 422], asAbsence));
  }, [hasModel, trials, study.model.fitted_at]);
  const absence = outlook?.absence ?? (!hasModel && whyNoModel(study));
  return html`
    <${Card} title="What might more trials bring?">
      ${
        absence
          ? html`<p class="muted">${absence}</p>`
          : outlook &&
            html`
            <p>${format.sentence(outlook.summary)}</p>
            <div class="toolbar">
              <${Field} label="Looking ahead" options=${HORIZONS} value=${trials} onChange=${(to) => setView({ trials: Number(to) })} />
            </div>`
      }
    <//>`;
}

export function ImportanceCard() {
  const { study, metric } = useStudy();
  return html`
    <${Card} title="What matters" about="Each parameter's share in how ${format.shorten(metric.name, 40)} varies, by the model.">
      ${study.pulse.model_forbidden ? html`<${Empty}>${whyNoModel(study)}<//>` : html`<${Figure} kind="importance" options=${{ metric: metric.name }} />`}
    <//>`;
}

export function SourcesCard() {
  const { study, path } = useStudy();
  const [found] = useLoaded(
    () => get(`${path}/sources`, { wait: 0 }),
    [study.model.fitted_at, study.revision],
  );
  const byWeight = found?.sources.toSorted((a, b) => b.weight - a.weight);
  const shares = byWeight?.map((source) => ({
    name: html`
      <a href=${studyLink(source)}>${titleOf(source)}</a>
      <br /><small class="muted">${format.count(source.trials, "trial")}; shares ${format.shorten(source.parameters.join(", "), 80)}</small>`,
    share: source.weight ?? 0,
    text: source.weight === null ? "–" : format.percent(source.weight),
  }));
  return html`
    <${Card} title="Learning from" about="Each earlier study's weight, by how well it agrees with this one's results. One that misleads fades.">
      ${shares?.length === 0 && html`<${Empty}>No study that you may read matches ${study.learn_from.join(", ")}.<//>`}
      ${shares?.length > 0 && html`<${BarList} label="Weights of earlier studies" shares=${shares} />`}
    <//>`;
}
