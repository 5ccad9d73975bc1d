// All that is on record about one trial.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStudy } from "../study/context.js";
import { Badge, Facts, Notice } from "../ui/basics.js";
import { remarks } from "./marks.js";

const SOURCES = {
  initial: "the even spread that starts a study",
  model: "the model",
  fallback: "an even spread, as no model was ready",
  user: "a person or a file",
};

const Section = ({ title, pairs }) =>
  pairs.length > 0 && html`<section><h3>${title}</h3><${Facts} pairs=${pairs} /></section>`;

const withAside = (text, aside) =>
  html`${text}${aside && html`<span class="muted"> (${aside})</span>`}`;

/** A traceback or a program's output keeps its lines. */
function asNote(value) {
  if (typeof value !== "string") return JSON.stringify(value);
  return value.includes("\n") ? html`<pre tabindex="0">${value}</pre>` : value;
}

/** @param {{trial: Trial}} props */
export function TrialDetails({ trial }) {
  const { study } = useStudy();
  const results = Object.keys({ ...trial.metrics, ...trial.prediction?.metrics }).map((name) => {
    const band = trial.prediction?.metrics[name]?.quantiles;
    const expected = band && `the model expected ${format.range(band[0], band[2])}`;
    const metric = study.outcomes.find((each) => each.name === name);
    return [name, withAside(format.result(trial.metrics[name], metric), expected)];
  });
  const settings = Object.keys(trial.params).map((name) => {
    const asked = trial.suggested_params?.[name];
    const differs = asked !== undefined && asked !== trial.params[name];
    const aside = differs && `${format.setting(asked, study.parameters[name])} was suggested`;
    return [name, withAside(format.settingOf(study, trial, name), aside)];
  });
  const notes = Object.entries(trial.metadata).map(([name, value]) => [name, asNote(value)]);
  const corrections = trial.corrections.map(({ state, reason, metrics, replaced_at }) => [
    `Until ${format.moment(replaced_at)}`,
    state === "failed"
      ? `failed ${reason ?? ""}`
      : Object.entries(metrics)
          .map(([name, value]) => `${name} = ${format.value(value)}`)
          .join(", "),
  ]);
  const { started_at: start, finished_at: end } = trial;
  const record = [
    ["Chosen by", SOURCES[trial.source]],
    ["Results its model had missed", trial.model_lag || null],
    ["Client", trial.client_id],
    ["Started", format.moment(start)],
    ["Ended", format.moment(end)],
    ["Took", start && end && format.duration((Date.parse(end) - Date.parse(start)) / 1000)],
    ["Last step", trial.last_step],
    ["Expires", format.moment(trial.lease_expires_at)],
  ];
  return html`
    <p><${Badge} kind=${trial.state} /></p>
    ${trial.excluded && html`<${Notice} kind="info">This result is excluded: the model does not see it, and it cannot be the best.<//>`}
    ${remarks(study, trial).map(({ label, text }) => html`<${Notice} kind="warn" title=${label[0].toUpperCase() + label.slice(1)}>${text}<//>`)}
    ${trial.reason && html`<pre class="wrapped" tabindex="0">${trial.reason}</pre>`}
    <${Section} title="Results" pairs=${results} />
    <${Section} title="Parameters" pairs=${settings} />
    <${Section} title="Notes" pairs=${notes} />
    <${Section} title="Corrected results" pairs=${corrections} />
    <${Section} title="Record" pairs=${record} />`;
}
