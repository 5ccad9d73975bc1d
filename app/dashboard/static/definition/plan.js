// The fields of a study's plan: budgets, noise, constraints and methods.

import { html } from "../lib/html.js";
import { lines } from "../lib/parse.js";
import { asText, compact } from "../lib/reader.js";
import { Field, More, useFields } from "../ui/fields.js";
import { methodFields, readMethod, StoppingFields, StrategyFields } from "./methods.js";

const COSTS = new Map([
  ["", "The same for all"],
  ["duration", "The time that it takes"],
]);

export const planFields = (study) => ({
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

/** @param {import("../lib/reader.js").Reader} form */
export function readPlan(form) {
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

/** `metrics` are the names of the study's results. With `exists`, the seed stays. */
export function PlanFields({ metrics, exists }) {
  const {
    cost,
    strategy,
    early_stopping: stopping,
    lease_seconds: lease,
    seed,
  } = useFields().values;
  const costs = [...new Set(["", "duration", ...metrics, cost])].map((name) => [
    name,
    COSTS.get(name) ?? name,
  ]);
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
      isUsed=${exists || strategy.name !== "auto" || stopping.name || lease || seed}>
      <${StrategyFields} />
      <${StoppingFields} />
      <div class="fields wide">
        <${Field} label="Lease" name="lease_seconds" placeholder="for ever"
          hint="Seconds that a trial may stay silent before it is taken back." />
        <${Field} label="Seed" name="seed" placeholder="random" readonly=${exists}
          hint=${exists ? "It cannot change. “Start a study like this one” takes another." : "The same seed and results give the same trials."} />
      </div>
    <//>`;
}
