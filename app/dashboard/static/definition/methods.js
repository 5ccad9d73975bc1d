// The strategy and the rule for early stopping, each a name with options.

import { get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { isNumber } from "../lib/parse.js";
import { asText } from "../lib/reader.js";
import { Field, Group, useFields } from "../ui/fields.js";

const STRATEGIES = {
  auto: "Find the best settings (recommended)",
  ucb: "Few options, many repeats: best average",
  maxsearch: "Few options, many repeats: best single result",
  random: "At random, as a baseline",
};
const RULES = [
  ["", "Never"],
  ["auto", "Automatic (recommended)"],
  ["median", "Below the median"],
  ["asha", "Successive halving (ASHA)"],
];

export function methodFields(given) {
  const method = typeof given === "string" ? { name: given } : { name: "", ...given };
  return Object.fromEntries(Object.entries(method).map(([key, value]) => [key, asText(value)]));
}

/** @param {import("../lib/reader.js").Reader} fields */
export function readMethod(fields) {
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
export function StrategyFields() {
  const { values, set } = useFields();
  const [strategies] = useLoaded(() => get("ui/strategies"), []);
  const { name: chosen } = values.strategy;
  const names = new Set([...Object.keys(STRATEGIES), ...Object.keys(strategies ?? {}), chosen]);
  const menu = [...names].map((name) => [name, STRATEGIES[name] ?? name]);
  const option = ({ name, about, choices, preset }) => html`
    <${Field} label=${name} name=${name} hint=${about} placeholder=${asText(preset)}
      options=${choices && [["", "By default"], ...choices.map((each) => [String(each), String(each)])]} />`;
  return html`
    <${Group} name="strategy">
      <div class="fields wide">
        <${Field} label="Strategy" name="name" api="" options=${menu} onChange=${(name) => set({ strategy: { name } })} />
        ${strategies?.[chosen]?.map(option)}
      </div>
    <//>`;
}

export function StoppingFields() {
  const { values, set } = useFields();
  const { name, reduction_factor: _, ...shared } = values.early_stopping;
  const choose = (to) => set({ early_stopping: { ...(to && shared), name: to } });
  return html`
    <${Group} name="early_stopping">
      <div class="fields wide">
        <${Field} label="Early stopping" name="name" api="" options=${RULES} onChange=${choose}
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
