// A trial as the fields of a form, and the request that saves what was changed in them.

import { send } from "../lib/api.js";
import { Edits, editedUnder } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { reportedOf } from "../lib/metrics.js";
import {
  describeValues,
  isOutside,
  optionLabel,
  optionsOf,
  parseValue,
} from "../lib/parameters.js";
import { asText } from "../lib/reader.js";

export const hasResult = ({ state }) => ["completed", "failed", "stopped"].includes(state);

/** Those of the plan, and the trial's own, which the plan may have lost. */
export function optionsFor(parameter, value) {
  const options = optionsOf(parameter);
  return (
    options && (value === undefined || options.includes(value) ? options : [...options, value])
  );
}

/** @param {Study} study */
export function trialFields(study, trial) {
  const { note } = trial.metadata;
  const setting = ([name, parameter]) => {
    const value = trial.params[name];
    return [
      `params.${name}`,
      value === undefined ? "" : optionLabel(value, optionsFor(parameter, value) ?? []),
    ];
  };
  return {
    state: trial.state,
    excluded: trial.excluded,
    failed: trial.state === "failed",
    stopped: trial.state === "stopped",
    reason: trial.state === "failed" ? asText(trial.reason) : "",
    note: typeof note === "object" && note ? JSON.stringify(note) : asText(note),
    ...Object.fromEntries(
      reportedOf(study).map(({ name }) => [`metrics.${name}`, asText(trial.metrics[name])]),
    ),
    ...Object.fromEntries(Object.entries(study.parameters).map(setting)),
  };
}

/** The grid and the trial's dialog share them. */
export const editsOf = (study, trial) =>
  new Edits(`${study.id} trial ${trial.number}`, trialFields(study, trial));

export const editedTrials = (study) => editedUnder(`${study.id} trial `).map(Number);

/** Says which of a trial's fields somebody else has changed, and to what. */
export function changesInWords(trial, edits, names) {
  const changes = names
    .filter((name) => name !== "failed" && name !== "stopped")
    .map((name) => {
      if (name === "state") return `it is now ${trial.state}`;
      if (name === "excluded") return trial.excluded ? "it is excluded" : "it counts again";
      return `${name.replace(/^(metrics|params)\./, "")} is ${format.shorten(edits.saved[name], 80) || "empty"}`;
    });
  return `Trial ${trial.number} changed while you were editing: ${format.list(changes)}.`;
}

/**
 * The named settings, as they were typed.
 * @param {import("../lib/reader.js").Reader} form
 * @param {Study} study
 */
export function readSettings(form, study, names, params = Object.create(null)) {
  const pairs = names.map((name) => {
    const [field, parameter] = [`params.${name}`, study.parameters[name]];
    const widened = { choices: optionsFor(parameter, params[name]) };
    const value = form.parsed(field, () => parseValue(widened, form.text(field)));
    if (isOutside(parameter, value))
      form.doubt(field, `This lies outside the plan: ${describeValues(parameter)}.`);
    return [name, value];
  });
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}

/**
 * The result that the fields hold, or null if they hold none. A failure's reason may be its note.
 * @param {import("../lib/reader.js").Reader} form
 * @param {Study} study
 * @returns {{metrics?: Values, failed?: boolean, reason?: string} | null}
 */
export function readOutcome(form, study) {
  const { failed, stopped } = form.values;
  if (failed) return { failed, reason: form.text("reason") || form.text("note") || undefined };
  const pairs = reportedOf(study).map(({ name }) => [name, form.number(`metrics.${name}`)]);
  const given = pairs.filter(([, value]) => value !== undefined);
  if (!given.length) return null;
  const kind = stopped ? { stopped } : given.length < pairs.length && { partial: true };
  return { metrics: Object.fromEntries(given), ...kind };
}

/**
 * One entry of `PUT /results`, with nothing in it that the user left alone.
 * @param {import("../lib/reader.js").Reader} form
 * @param {Study} study
 * @param {Trial} trial
 * @param {Edits} edits
 */
export function readEntry(form, study, trial, { typed, saved }) {
  const { note, ...rest } = typed;
  const entry = { number: trial.number, if_unchanged_since: trial.updated_at };
  if (note !== undefined) Object.assign(entry, { metadata: { note: note.trim() || null } });
  const edited = Object.keys(rest);
  if (!edited.length) return entry;

  const outcome = readOutcome(form, study);
  if (!outcome)
    form.fault(`metrics.${reportedOf(study)[0].name}`, "Enter the result, or tick that it failed.");
  for (const field of edited)
    if (field.startsWith("metrics.") && saved[field] && !form.text(field) && !outcome?.failed)
      form.fault(field, "A saved result cannot be emptied. Correct it, or exclude the trial.");
  const settings = Object.keys(study.parameters).filter((name) =>
    edited.includes(`params.${name}`),
  );
  const isAddition =
    trial.state === "completed" &&
    edited.every((field) => field.startsWith("metrics.") && !saved[field]);
  // Metrics that the study does not declare have no field, and must outlast a correction.
  const undeclared = Object.entries(trial.metrics).filter(
    ([name]) => !study.outcomes.some((each) => each.name === name),
  );
  return {
    ...entry,
    ...outcome,
    ...(outcome?.metrics && { metrics: { ...Object.fromEntries(undeclared), ...outcome.metrics } }),
    ...(settings.length > 0 && { params: readSettings(form, study, settings, trial.params) }),
    ...(isAddition ? { partial: true } : { overwrite: hasResult(trial) }),
  };
}

/**
 * All or nothing. If a trial has changed unseen, `reload` shows how before the error does.
 * @returns {Promise<{trials: Trial[], warnings: string[]}>}
 */
export async function saveEntries(study, results, reload) {
  try {
    const { trials } = await send("PUT", `studies/${study.id}/results`, { body: { results } });
    const warnings = trials.flatMap(({ number, warnings = [] }) =>
      warnings.map(
        (text) => `Trial ${number}: ${text.replace(/^(results\.\d+\.)?(params|metrics)\./, "")}`,
      ),
    );
    return { trials, warnings };
  } catch (error) {
    if (error.status === 0 || error.status >= 500)
      throw new Error(`${error.message} What you typed is kept; save again in a moment.`);
    if (error.status !== 409) throw error;
    await reload();
    throw new Error(
      "Nothing was saved, as somebody else has just changed a trial. Check it, and save again.",
    );
  }
}
