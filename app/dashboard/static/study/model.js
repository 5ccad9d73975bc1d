// The Model and Explore tabs: results against parameters, with and without predictions.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStudy, useStudyData } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { isFree } from "../lib/study.js";
import { Button, Card, Empty, Facts } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { Figure, MetricChooser, useAxes } from "./figure.js";
import { Coverage, HealthNotices, health, whyNoModel } from "./summary.js";

const PARAMETERS_SHOWN = 12;

/** A hook: how well the model predicts the chosen metric. Null until that is known. */
export function useFindings() {
  const { study, metric } = useStudy();
  const [shown] = useStudyData(async (read) => ({
    findings: study.pulse.model_forbidden ? null : await read("findings", { metric: metric.name }),
  }));
  return shown;
}

/** A hook: steps through more parameters than can be drawn at once. */
function useParameterWindow(tab, names) {
  const [view, setView] = useView(`${useStudy().study.id} ${tab}`, { start: 0 });
  const start = view.start < names.length ? view.start : 0;
  const end = Math.min(start + PARAMETERS_SHOWN, names.length);
  const controls =
    names.length > PARAMETERS_SHOWN &&
    html`
      <nav class="row" aria-label="Parameters">
        <${Button} data-repeatable aria-disabled=${start === 0} onClick=${() => setView({ start: Math.max(start - PARAMETERS_SHOWN, 0) })}>Previous<//>
        <span class="muted">Parameters ${start + 1} to ${end} of ${names.length}</span>
        <${Button} data-repeatable aria-disabled=${end === names.length} onClick=${() => end < names.length && setView({ start: end })}>Next<//>
      </nav>`;
  return { params: names.slice(start, end), controls };
}

export function ModelTab() {
  const { study, metric, log } = useStudy();
  const shown = useFindings();
  const findings = shown?.findings;
  const ranked = [...new Set([...(findings?.ranked ?? []), ...Object.keys(study.parameters)])];
  const { params, controls } = useParameterWindow("model", ranked);
  if (!shown) return null;
  const options = { metric: metric.name, log };
  const free = ranked.filter((name) => study.parameters[name] && isFree(study.parameters[name]));
  const notices = html`<${Card} title="Health"><${HealthNotices} findings=${health(study).filter(({ isUrgent }) => !isUrgent)} /><//>`;
  return html`
    <${MetricChooser} />
    <${Card} title="What the model expects"
      about="Start from the best trial and change one parameter. A wide prediction interval means that the model is unsure, or that results vary.">
      ${findings ? html`<${Figure} kind="slice" options=${{ ...options, params }} />${controls}` : html`<${Empty}>${whyNoModel(study)}<//>`}
    <//>
    ${findings && free.length > 1 && html`<${Contour} names=${free} options=${options} />`}
    ${
      findings
        ? html`
          <div class="columns">
            <${Card} title="Predicted against observed" about="Each trial as predicted by a model that had not seen it, with its 80% prediction interval.">
              <${Figure} kind="calibration" options=${options} hidesNotes />
            <//>
            <div class="stack"><${AccuracyCard} findings=${findings} />${notices}</div>
          </div>`
        : notices
    }`;
}

function Contour({ names, options }) {
  const { pair, menus } = useAxes("contour", names);
  return html`
    <${Card} title="Two parameters together" about="The expected result, with the other parameters as in the best trial.">
      <div class="toolbar">${menus}</div>
      <${Figure} kind="contour" options=${{ ...options, params: pair }} />
    <//>`;
}

export function AccuracyCard({ findings }) {
  const { metric } = useStudy();
  const { trials = 0, r2 = null, rmse = null, coverage = 0 } = findings?.accuracy ?? {};
  const facts = [
    ["Explained (R²)", r2?.toFixed(2)],
    ["Error (RMSE)", rmse !== null && format.estimate(rmse, [0, rmse])],
  ];
  return html`
    <${Card} title="How accurate is the model?" about="For ${format.shorten(metric.name, 40)}, on trials that were hidden from it.">
      ${
        trials
          ? html`
            <${Facts} pairs=${facts} />
            ${
              metric.type !== "binary" &&
              html`
              <${Coverage} subject="Of those trials" inside=${Math.round(coverage * trials)} count=${trials} />
              <${Coverage} subject="Of the latest trials that were predicted before they ran" ...${findings.forecasts} />`
            }`
          : html`<p class="muted">There are no predictions yet.</p>`
      }
    <//>`;
}

const SHARES = [0.05, 0.1, 0.25, 0.5].map((share) => [share, `Top ${format.percent(share)}`]);

export function ExploreTab() {
  const { study, metric, log } = useStudy();
  const { params, controls } = useParameterWindow("explore", Object.keys(study.parameters));
  const [{ share }, setView] = useView(`${study.id} highlight`, { share: 0.1 });
  const options = { metric: metric.name, log, params };
  return html`
    <${MetricChooser}>
      <${Field} label="Highlight" options=${SHARES} value=${share} onChange=${(to) => setView({ share: Number(to) })} />
    <//>
    ${controls}
    <${Card} title="Parallel coordinates" about="Each line is a trial. Where the top lines bunch together, that setting matters.">
      <${Figure} kind="parallel" options=${{ ...options, highlight: share }} />
    <//>
    <${Card} title="Slices" about="The result against each parameter, whatever the others were.">
      <${Figure} kind="slice" options=${{ ...options, predictions: false }} />
    <//>`;
}
