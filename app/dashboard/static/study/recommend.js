// "So what should I use?": the settings that the model expects to be best, tried or not.

import { get, postOnce, send } from "../lib/api.js";
import { useEdits } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { goalsOf } from "../lib/metrics.js";
import { may } from "../lib/session.js";
import { FixedFields, readFixed } from "../trials/fixed.js";
import { TrialLink } from "../trials/marks.js";
import { useAction } from "../ui/action.js";
import { Button, Card, Facts, Notice, toast } from "../ui/basics.js";
import { Form } from "../ui/form.js";
import { useStudy } from "./context.js";
import { resultsOf } from "./standing.js";

const WAIT_SECONDS = 20;
const TRADE_OFFS = 3;
const NOTABLE_RISK = 0.1;

export function RecommendCard() {
  const { study, path } = useStudy();
  const edits = useEdits(`${study.id} recommend`, {});
  const [found, setFound] = useState(/** @type {any} */ (null));

  async function ask(fixed) {
    setFound(null);
    const count = goalsOf(study).length > 1 ? TRADE_OFFS : 1;
    const { recommendations } = await send("POST", `${path}/recommend`, {
      body: { fixed, count, wait: WAIT_SECONDS },
    });
    const isFixed = Object.keys(fixed).length > 0 && count === 1;
    const { trials = [] } = isFixed
      ? await get(`${path}/best`, { fixed: JSON.stringify(fixed), wait: 0 })
      : {};
    setFound({ recommendations, tried: trials[0], results: resultsOf(study) });
  }
  return html`
    <${Card} title="What should I use?" about="The settings that the model expects to be best, whether they were tried or not.">
      <${Form} keeps edits=${edits} read=${(form) => readFixed(form, study)} save=${ask} verb="Recommend settings">
        <${FixedFields} />
      <//>
      ${found && found.results !== resultsOf(study) && html`<${Notice} kind="info">Results have come in since. Ask again to use them.<//>`}
      ${found?.recommendations.map((each) => html`<${Recommendation} ...${each} />`)}
      ${found?.recommendations.length === 0 && html`<p class="muted">No allowed point has these values.</p>`}
      ${
        found?.tried &&
        html`<p class="muted">The best that was tried with these values is <${TrialLink} number=${found.tried.number}>trial ${found.tried.number}<//>, which gave ${format.result(found.tried.value, goalsOf(study)[0])}.</p>`
      }
    <//>`;
}

function Recommendation({ params, prediction }) {
  const { study, path, refresh } = useStudy();
  const action = useAction();
  const settings = Object.keys(params).map((name) => [
    name,
    format.setting(params[name], study.parameters[name]),
  ]);
  const bands = Object.entries(prediction?.metrics ?? {}).map(([name, { quantiles }]) => {
    const [low, median, high] = quantiles;
    if (low === high) return [name, html`<strong>${format.value(median)}</strong>`];
    const band = html`<span class="muted"> (8 in 10 results: ${format.range(low, high)})</span>`;
    return [name, html`<strong>≈ ${format.estimate(median, [low, high])}</strong>${band}`];
  });
  const risk = [
    "Chance of failure",
    prediction?.p_fail >= NOTABLE_RISK && format.percent(prediction.p_fail),
  ];
  async function queue() {
    const { trials } = await postOnce(`${path}/trials`, { trials: [{ params }] });
    toast(`Trial ${trials[0].number} is queued, and comes first when you ask for trials.`);
    refresh();
  }
  return html`
    <section class="stack recommendation" aria-label="Recommendation">
      <${Facts} pairs=${settings} kind="chips" />
      <${Facts} pairs=${[...bands, risk]} />
      ${may("write") && html`<div><${Button} onClick=${() => action.run(queue)}>Run this next<//></div>`}
      ${action.failure}
    </section>`;
}
