// The Effects tab: which parameters matter, by least squares, and what to do next.

import {
  DesignFields,
  describeRuns,
  designFields,
  PURPOSES,
  readDesign,
} from "../definition/design.js";
import { get, may, onStatus } from "../lib/api.js";
import { asAbsence, inFormWords } from "../lib/errors.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded, useStudy, useStudyData } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { isFree, studyLink } from "../lib/study.js";
import { SettingField } from "../trials/fields.js";
import { readSettings, settingFields } from "../trials/result.js";
import { Card, Empty, Facts, Notice, Table } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { DialogButton } from "../ui/form.js";
import { ChangeDialog, changesBy } from "./changes.js";
import { Figure, MetricMenu } from "./figure.js";

const MODELS = [
  ["", "The design's, or main effects"],
  ["linear", "Main effects"],
  ["interactions", "With interactions"],
  ["quadratic", "With interactions and squares"],
];

const termName = ([first, second]) =>
  first === second ? `${first}²` : [first, second].filter(Boolean).join(" × ");

const effectsOf = (path, metric, model) =>
  get(`${path}/effects`, { metric, model }).catch(onStatus([409, 422], asAbsence));

export function EffectsTab() {
  const { study, path, metric } = useStudy();
  const [{ model }, setView] = useView(`${study.id} effects`, { model: "" });
  const [shown] = useStudyData(async () => {
    if (study.counts.completed < 2) return { absence: "Effects need at least two results." };
    return effectsOf(path, metric.name, model);
  }, [model]);
  const absence = shown?.absence;
  const effects = !absence && shown;
  return html`
    <${Card} title="Effects" about="How much the result changes as a parameter goes from its low end to its high end, with a 95% interval.">
      <div class="toolbar">
        <${MetricMenu} />
        <${Field} label="Model" options=${MODELS} value=${model} onChange=${(to) => setView({ model: to })} />
      </div>
      ${absence && html`<${Empty}>${absence}<//>`}
      ${
        effects &&
        html`
        <p class="summary">${effects.summary}</p>
        ${effects.notes.map((text) => html`<${Notice} kind="info">${inFormWords(text)}<//>`)}
        <${Figure} kind="effects" options=${{ metric: effects.metric, model: effects.model }} hidesNotes />`
      }
    <//>
    ${effects && may("write") && html`<${NextSteps} effects=${effects} model=${model} />`}
    ${effects && html`<${Terms} ...${effects} />`}`;
}

function Terms({ terms, aliased, trials, r2, residual_sd: noise, curvature, lack_of_fit: misfit }) {
  const pValue = (p) => (p === null ? "–" : p < 0.001 ? "< 0.001" : p.toFixed(3));
  const cells = (effect, interval) => html`
    <td>${format.estimate(effect, interval)}</td>
    <td>${interval ? format.range(interval[0], interval[1]) : "–"}</td>`;
  const level = ({ values, effect, interval }) => html`
    <tr class="muted">
      <td class="text part"><span>${values.map((each) => format.value(each)).join(", ")}</span></td>
      ${cells(effect, interval)}<td colspan="2" />
    </tr>`;
  const row = ({ term, effect, interval, p_value: p, significant, levels }) => html`
    <tr>
      <td class="text ${significant ? "strong" : ""}"><span>${termName(term)}</span></td>
      ${cells(effect, interval)}<td>${pValue(p)}</td><td>${significant ? "yes" : "no"}</td>
    </tr>
    ${levels?.map(level)}`;
  const facts = [
    ["Trials", format.whole(trials)],
    ["R²", r2?.toFixed(3)],
    ["Residual standard deviation", noise !== null && format.estimate(noise)],
    ["Curvature, p-value", curvature && pValue(curvature.p_value)],
    ["Lack of fit, p-value", misfit && pValue(misfit.p_value)],
    [
      "Cannot be estimated",
      aliased.length > 0 && format.list(format.firstOf(aliased.map(termName), 30)),
    ],
  ];
  const largestFirst = terms.toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  return html`
    <${Card} title="Table of effects" about="“Significant” allows for the number of terms that were tested. A level's effect is its difference from the average.">
      <${Table} label="Terms" heads=${["Term", "Effect", "95% interval", "p-value", "Significant"]}>${largestFirst.map(row)}<//>
      <${Facts} pairs=${facts} />
    <//>`;
}

function NextSteps({ effects, model }) {
  const { study, path } = useStudy();
  // A parameter that does nothing for this result may matter to another.
  const [shown] = useStudyData(async () => {
    const others = study.outcomes.filter(({ name }) => name !== effects.metric);
    const all = await Promise.all(others.map(({ name }) => effectsOf(path, name, model)));
    const isIdle = (name) => all.every(({ negligible = {} }) => Object.hasOwn(negligible, name));
    return {
      idle: Object.entries(effects.negligible).filter(([name]) => isIdle(name)),
      sizes: await get(`${path}/designs`),
    };
  }, [effects]);
  if (!shown) return null;
  const { idle, sizes } = shown;
  const names = idle.map(([name]) => name);
  const run = html`<a class="button" href=${studyLink(study, "run")}>Run trials</a>`;
  const map = sizes.designs.find((each) => each.model === "quadratic" && each.new_runs > 0);
  const found = names.length
    ? `${format.list(names)} showed no effect on any result. Fixing ${names.length > 1 ? "them" : "it"} saves runs.`
    : "No parameter that varies is known to be negligible for every result.";
  const next =
    sizes.current.model && sizes.current.remaining > 0
      ? `The design has ${format.count(sizes.current.remaining, "run")} left.`
      : `From here the model chooses the trials${map ? `; or extend the design to a response surface, with ${describeRuns(map)}` : ""}.`;
  return html`
    <${Card} title="What next?">
      <p>${found} ${next}</p>
      <div class="row">
        <${DialogButton} label="Fix parameters" kind=${names.length ? "primary" : ""} Opened=${FixDialog} proposed=${Object.fromEntries(idle)} />
        <${DialogButton} label="Change the design" Opened=${DesignDialog} />
        ${run}
      </div>
    <//>`;
}

/** Holds parameters at one value from now on. Those in `proposed` start out filled in. */
function FixDialog({ proposed, onClose }) {
  const { study } = useStudy();
  const names = Object.keys(study.parameters).filter((name) => isFree(study.parameters[name]));
  const fields = () => settingFields(study, Object.setPrototypeOf({ ...proposed }, null));
  function patch(form) {
    const fixed = Object.entries(readSettings(form, study, names));
    if (!fixed.length) form.error("", "Give a value for at least one parameter.");
    return { parameters: Object.fromEntries(fixed.map(([name, fix]) => [name, { fix }])) };
  }
  return html`
    <${ChangeDialog} title="Fix parameters" verb="Fix these values" ...${{ fields, patch, onClose }}>
      <p class="muted">Each parameter that has a value here keeps it in all later trials. Past trials still teach the model, and Settings can widen it again.</p>
      <div class="fields">${names.map((name) => html`<${SettingField} name=${name} api="parameters" empty="Keep varying" />`)}</div>
    <//>`;
}

/** @param {Study} study */
export function describeDesign({ initial_design: design }) {
  const [name, about] = PURPOSES[design?.model ?? ""];
  return `${name}${design?.size ? `, with a design of ${format.count(design.size, "run")}` : ""}. ${about}`;
}

export function DesignDialog({ onClose }) {
  const { study, path } = useStudy();
  const [sizes] = useLoaded(() => get(`${path}/designs`), [study]);
  return html`
    <${ChangeDialog} title="Change the design" fields=${designFields} patch=${changesBy(readDesign)} onClose=${onClose}>
      <p class="muted">A design builds on the trials so far, and its runs come before the model's.</p>
      <${DesignFields} designs=${sizes?.designs} />
    <//>`;
}
