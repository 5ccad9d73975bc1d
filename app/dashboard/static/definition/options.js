// The form fields of a study's notes, sources, budgets, constraints and strategy.

import { get } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { asText, compact, isNumber, lines } from "../lib/parse.js";
import { Field, Group, More, useFields } from "../ui/fields.js";

export const noteFields = ({ description = "", tags = [] }) => ({
  description: description ?? "",
  tags: tags.map((tag) => (tag.includes(",") ? `"${tag}"` : tag)).join(", "),
});

/** @param {import("../lib/parse.js").Reader} form */
export const readNotes = (form) => ({
  description: form.text("description") || undefined,
  tags: [...new Set(readTags(form.text("tags")))],
});

/** Commas part them, but not within quotes, or between digits as in 1,4-dioxane. */
const readTags = (text) =>
  (text.match(/(?:"[^"]*"|(?<=\d),(?=\d)|[^,])+/g) ?? [])
    .map((tag) => tag.trim().replace(/^"(.*,.*)"$/, "$1"))
    .filter(Boolean);

export const NoteFields = () => html`
  <${Field} label="Description" name="description" type="area" spellcheck=${true} />
  <${Field} label="Tags" name="tags" hint="With commas between them. The list of studies can be filtered by a tag." />`;

const OFFERED = 100;

const namesIn = (text) => text.split(/[\s,;]+/).filter(Boolean);

export const sourceFields = ({ learn_from = [], shared = false }) => ({
  learn_from: learn_from.join("\n"),
  shared,
});

/** @param {import("../lib/parse.js").Reader} form */
export function readSources(form) {
  const names = namesIn(form.text("learn_from"));
  return {
    ...(names.length > 0 && { learn_from: names }),
    ...(form.values.shared && { shared: true }),
  };
}

/** `own` is the id of the study itself. */
export function SourceFields({ own }) {
  const { values, set } = useFields();
  const [page] = useLoaded(() => get("studies", { limit: OFFERED }), []);
  const chosen = namesIn(values.learn_from);
  const others = (page?.studies ?? [])
    .filter(({ id, name }) => id !== own && !chosen.includes(name ?? id))
    .map(({ id, name, counts }) => [name ?? id, `${name ?? id} (${counts.completed} completed)`]);
  return html`
    <div class="fields wide">
      <${Field} label="Earlier studies" name="learn_from" type="area" rows=${Math.max(chosen.length, 2)}
        hint="One name on each line. resnet-* stands for all whose names start so." />
      ${
        others.length > 0 &&
        html`<${Field} label="Add a recent study" value="" options=${[["", "Choose…"], ...others]}
        onChange=${(name) => set({ learn_from: [...chosen, name].join("\n") })} />`
      }
    </div>
    <${Field} label="Share this study with those that learn from it" name="shared" type="checkbox"
      hint="A token that may not read this study can then use their models, which reveal much of what it found." />`;
}

const COSTS = new Map([
  ["", "The same for all"],
  ["duration", "The time that it takes"],
]);

export const optionFields = (study) => ({
  max_trials: asText(study.max_trials),
  cost: asText(study.cost),
  max_cost: asText(study.max_cost),
  noisy: Boolean(study.noisy),
  catalogue: Boolean(study.catalogue),
  constraints: (study.constraints ?? []).map((text) => text.replace(/\s*\n\s*/g, " ")).join("\n"),
  strategy: methodFields(study.strategy ?? "auto"),
  early_stopping: methodFields(study.early_stopping),
  lease_seconds: asText(study.lease_seconds),
  seed: asText(study.seed),
});

/** @param {import("../lib/parse.js").Reader} form */
export function readStudyOptions(form) {
  const constraints = lines(form.values.constraints);
  return compact({
    max_trials: form.number("max_trials", { whole: true }),
    cost: form.values.cost || undefined,
    max_cost: form.number("max_cost"),
    noisy: form.values.noisy || undefined,
    catalogue: form.values.catalogue || undefined,
    constraints: constraints.length ? constraints : undefined,
    strategy: readMethod(form.within("strategy")),
    early_stopping: readMethod(form.within("early_stopping")),
    lease_seconds: form.number("lease_seconds", { above: 0 }),
    seed: form.number("seed", { whole: true }),
  });
}

/**
 * `metrics` are the names of the study's results, and `gridSize` the most points that its grid can
 * have. With `exists`, the seed stays.
 */
export function OptionFields({ metrics, gridSize, exists }) {
  const { cost, strategy, early_stopping, lease_seconds, seed } = useFields().values;
  const costs = [...new Set(["", "duration", ...metrics, cost])].map((x) => [x, COSTS.get(x)]);
  const syntax = html`Such as <code>${"a + b <= 100"}</code>. Put names with spaces or signs in backticks: <code>${"`Time (h)` < 12 or solvent != 'THF'"}</code>.`;
  return html`
    <div class="fields">
      <${Field} label="Budget of trials" name="max_trials" inputmode="numeric" placeholder="no limit" />
      <${Field} label="A trial's cost" name="cost" options=${costs} />
      <${Field} label="Budget of cost" name="max_cost" placeholder="no limit" hint=${cost === "duration" && "In seconds."} />
    </div>
    <${Field} label="Results are noisy" name="noisy" type="checkbox"
      hint="The same settings can give different results. Quantiler may repeat trials, and is not misled by a lucky one." />
    <${Field} label="Suggest only from a catalogue" name="catalogue" type="checkbox"
      hint="Such as the compounds in stock. You upload the list in the study's Catalogue tab." />
    <${Field} label="Constraints, one on each line" name="constraints" type="area" hint=${syntax} />
    <${More} title="Strategy, early stopping, lease and seed"
      isUsed=${exists || strategy.name !== "auto" || early_stopping.name || lease_seconds || seed}>
      <${StrategyFields} gridSize=${gridSize} />
      <${StoppingFields} />
      <div class="fields wide">
        <${Field} label="Lease" name="lease_seconds" placeholder="for ever"
          hint="Seconds that a trial may stay silent before it is taken back." />
        <${Field} label="Seed" name="seed" placeholder="random" readonly=${exists}
          hint=${exists ? "It cannot change. “Start a study like this one” takes another." : "The same seed and results give the same trials."} />
      </div>
    <//>`;
}

const STRATEGIES = {
  auto: "Find the best settings (recommended)",
  explore: "Explore: make the model accurate everywhere",
  grid: "Grid: every combination once",
  ucb: "Few options, many repeats: best average",
  maxsearch: "Few options, many repeats: best single result",
  random: "At random, as a baseline",
};
const STOPPING_RULES = [
  ["", "Never"],
  ["auto", "Automatic (recommended)"],
  ["median", "Below the median"],
  ["asha", "Successive halving (ASHA)"],
];

function methodFields(given) {
  const method = typeof given === "string" ? { name: given } : { name: "", ...given };
  return Object.fromEntries(Object.entries(method).map(([key, value]) => [key, asText(value)]));
}

/** @param {import("../lib/parse.js").Reader} fields */
function readMethod(fields) {
  const { name, ...options } = fields.values;
  const read = (key) => {
    const text = fields.text(key);
    if (text === "true" || text === "false") return text === "true";
    return isNumber(text) ? fields.number(key) : text;
  };
  const given = Object.keys(options).filter((key) => fields.text(key));
  return name ? { name, ...Object.fromEntries(given.map((key) => [key, read(key)])) } : undefined;
}

/** The server describes each strategy's options. */
function StrategyFields({ gridSize }) {
  const { values, set } = useFields();
  const [strategies] = useLoaded(() => get("ui/strategies"), []);
  const { name: chosen } = values.strategy;
  const names = new Set([...Object.keys(STRATEGIES), ...Object.keys(strategies ?? {}), chosen]);
  const menu = [...names].map((name) => [name, STRATEGIES[name]]);
  const option = ({ name, about, choices, preset }) => html`
    <${Field} label=${name} name=${name} hint=${about} placeholder=${asText(preset)}
      options=${choices && [["", "By default"], ...choices.map(String)]} />`;
  return html`
    <${Group} name="strategy">
      <div class="fields wide">
        <${Field} label="Strategy" name="name" api="" options=${menu} onChange=${(name) => set({ strategy: { name } })}
          hint=${chosen === "grid" && (gridSize ? `Up to ${format.count(gridSize, "run")}.` : "Every range of numbers needs a step.")} />
        ${strategies?.[chosen]?.map(option)}
      </div>
    <//>`;
}

function StoppingFields() {
  const { values, set } = useFields();
  const { name, reduction_factor: _, ...shared } = values.early_stopping;
  const choose = (to) => set({ early_stopping: { ...(to && shared), name: to } });
  return html`
    <${Group} name="early_stopping">
      <div class="fields wide">
        <${Field} label="Early stopping" name="name" api="" options=${STOPPING_RULES} onChange=${choose}
          hint="For programs that report progress: ends the trials that are unlikely to win." />
      </div>
      ${
        name &&
        html`
        <div class="fields">
          <${Field} label="Not before step" name="min_step" placeholder="1" />
          <${Field} label="Last step" name="max_step" placeholder="unknown" />
          <${Field} label="Trials to compare with" name="min_trials" placeholder="by the rule" />
          ${name === "asha" && html`<${Field} label="Reduction factor" name="reduction_factor" placeholder="4" />`}
        </div>`
      }
    <//>`;
}
