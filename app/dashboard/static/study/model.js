// What the model believes, and how far to trust it.

import { calibrationFigure } from "../charts/calibration.js";
import { Chart } from "../charts/plot.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { bestName } from "../lib/metrics.js";
import { Card, Empty, Note } from "../ui/basics.js";
import { OutcomeChooser, useParameterWindow } from "./choosers.js";
import { useReading, useStudy } from "./context.js";
import { Coverage, Findings, health, whyNoModel } from "./health.js";
import { Legend, Slices, thinningNote } from "./slices.js";

export function ModelTab() {
  const { study, metric, log, openTrial } = useStudy();
  const { start, end, controls } = useParameterWindow("model");
  const [shown] = useReading(
    async (read) => {
      const findings = await read("findings", { metric: metric.name });
      if (!findings) return { findings, names: [], sample: null, bands: [] };
      const ranked = new Set([
        ...findings.importance.map(({ name }) => name),
        ...Object.keys(study.parameters),
      ]);
      const names = [...ranked].slice(start, end);
      const [sample, { bands }] = await Promise.all([
        read("sample"),
        read("bands", { metric: metric.name, parameter: names }),
      ]);
      return { findings, names, sample, bands };
    },
    [start],
  );
  if (!shown) return null;
  const { findings } = shown;
  const held = findings?.held_out;
  return html`
    <${Card} title="What the model expects"
      about="Start from the best trial and change one parameter. A wide band means that the model is unsure, or that results vary.">
      <div class="title">${findings && html`<${Legend} keys=${keysOf(shown)} />`}<${OutcomeChooser} /></div>
      ${
        findings
          ? html`<${Slices} ...${shown} />${controls}<${Note}>${footnote(shown)}<//>`
          : html`<${Empty}>${whyNoModel(study)}<//>`
      }
    <//>
    <div class="columns">
      <${Card} title="Predicted against observed" about="Each trial as predicted by a model that had not seen it, with its 80% band.">
        <${Chart} label="Predicted against observed" height=${360} figure=${calibrationFigure}
          of=${{ held, metric: shown.metric, log }} onTrial=${openTrial} />
      <//>
      <div class="stack">
        <${Card} title="Can the bands be trusted?">
          ${
            findings
              ? html`
                <${Coverage} subject="Of past trials that were hidden from the model" inside=${held.inside} count=${held.numbers.length} />
                <${Coverage} subject="Of the latest trials that were predicted before they ran" ...${findings.forecasts} />`
              : html`<p class="muted">There are no bands yet.</p>`
          }
        <//>
        <${Card} title="Health"><${Findings} findings=${health(study).filter(({ isUrgent }) => !isUrgent)} /><//>
      </div>
    </div>`;
}

const keysOf = ({ study, sample, bands }) => ({
  median: "Expected result",
  inner: "5 in 10 results",
  outer: "8 in 10 results",
  best: bestName(study),
  anchor:
    sample.trials.some(
      ({ number, best }) => !best && bands.some((band) => band.trial === number),
    ) && "Starting point, where the best lacks this parameter",
  trial: "Other trials, fainter the more they differ",
});

const footnote = ({ findings, bands, sample }) =>
  [
    `Learned from ${format.count(findings.results, "result")}${findings.lag ? `; ${format.count(findings.lag, "change")} since` : ""}.`,
    bands.some((band) => band.allowed.includes(false))
      ? "The line is dotted where the change would break a constraint."
      : "",
    thinningNote(sample),
  ].join(" ");
