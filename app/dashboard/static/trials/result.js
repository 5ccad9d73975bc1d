// A trial as the fields of a form, and the requests that save what was changed in them.

import { get, send } from "../lib/api.js";
import { Edits, isSame } from "../lib/edits.js";
import { inFormWords } from "../lib/errors.js";
import * as format from "../lib/format.js";
import { asText, compact, parseResult } from "../lib/parse.js";
import { keptUnder } from "../lib/store.js";
import {
  describeValues,
  isOutside,
  metricNamed,
  optionsOf,
  parseValue,
  positionIn,
  reportedOf,
  valueText,
} from "../lib/study.js";

const MOST_PENDING = 1000;

export const hasResult = ({ state }) => ["completed", "failed", "stopped"].includes(state);
export const isPending = ({ state }) => ["running", "queued"].includes(state);

/** The name of the metric or parameter that a field holds. */
export const nameIn = (field) => field.replace(/^(metrics|sem|params)\./, "");

/** The parameter's options, and the trial's own value, which may since have been removed. */
export function optionsFor(parameter, value) {
  const options = optionsOf(parameter);
  return (
    options &&
    (value === undefined || positionIn(options, value) >= 0 ? options : [...options, value])
  );
}

/** @param {Study} study */
export function settingFields(study, params) {
  const field = ([name, parameter]) => [
    `params.${name}`,
    valueText({ choices: optionsFor(parameter, params[name]) }, params[name]),
  ];
  return Object.fromEntries(Object.entries(study.parameters).map(field));
}

/** @param {Study} study */
export function trialFields(study, trial) {
  const { note } = trial.metadata;
  return {
    state: trial.state,
    excluded: trial.excluded,
    failed: trial.state === "failed",
    stopped: trial.state === "stopped",
    reason: trial.state === "failed" ? asText(trial.reason) : "",
    note: typeof note === "object" && note ? JSON.stringify(note) : asText(note),
    block: asText(trial.block),
    ...Object.fromEntries(
      reportedOf(study).map(({ name }) => [`metrics.${name}`, format.written(trial, name, asText)]),
    ),
    ...settingFields(study, trial.params),
  };
}

/** What is typed in the trial's row of the grid. */
export const rowEdits = (study, trial) =>
  new Edits(`edits ${study.id} row ${trial.number}`, trialFields(study, trial));

export const editedRows = (study) => keptUnder(`edits ${study.id} row `).map(Number);

/** What is typed in the trial's dialog. It lies over the row, which neither saves nor loses it. */
export const dialogEdits = (study, trial) =>
  new Edits(`edits ${study.id} dialog ${trial.number}`, rowEdits(study, trial).values);

/** Says which of a trial's fields have changed under the edits, and to what. */
export function describeTrialConflict(trial, { conflicts, saved }) {
  const changes = conflicts
    .filter((name) => !["failed", "stopped"].includes(name) || !conflicts.includes("state"))
    .map((name) => {
      if (name === "state") return `it is now ${trial.state}`;
      if (name === "excluded") return trial.excluded ? "it is excluded" : "it counts again";
      if (typeof saved[name] === "boolean")
        return `it is ${saved[name] ? "" : "not "}marked ${name}`;
      if (!(name in saved)) return `${nameIn(name)} is no longer in the study`;
      return `${nameIn(name)} is ${format.shorten(saved[name], 80) || "empty"}`;
    });
  return `Trial ${trial.number} changed while you were editing: ${format.list(changes)}.`;
}

/**
 * Reads the named settings. `params` are the trial's own.
 * @param {import("../lib/parse.js").Reader} form
 * @param {Study} study
 */
export function readSettings(form, study, names, params = Object.create(null)) {
  const pairs = names.map((name) => {
    const [field, parameter] = [`params.${name}`, study.parameters[name]];
    const widened = { choices: optionsFor(parameter, params[name]) };
    const value = form.parsed(field, () => parseValue(widened, form.text(field)));
    if (isOutside(parameter, value))
      form.warn(field, `This lies outside the range: ${describeValues(parameter)}.`);
    return [name, value];
  });
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}

/** Reads a value for every parameter that has no condition, and for any other that is given. */
export function readPoint(form, study, params = Object.create(null)) {
  for (const [name, { when }] of Object.entries(study.parameters))
    form.text(`params.${name}`, { required: !when });
  return readSettings(form, study, Object.keys(study.parameters), params);
}

/**
 * Reads the result, or gives null if the fields hold none. A failure's reason may be its note.
 * `kept` are further results, as `asMeasured` takes them.
 * @param {import("../lib/parse.js").Reader} form
 * @param {Study} study
 * @returns {Record<string, any> | null}
 */
export function readOutcome(form, study, saved = {}, kept = []) {
  const { failed, stopped } = form.values;
  const names = reportedOf(study).map(({ name }) => name);
  if (failed) {
    for (const field of names.map((name) => `metrics.${name}`))
      if (form.text(field) && form.text(field) !== saved[field])
        form.warn(field, `The trial is marked as failed, so ${form.text(field)} would be dropped.`);
    return { failed, reason: form.text("reason") || form.text("note") || undefined };
  }
  const given = reportedOf(study).flatMap(({ name, type }) => {
    const field = `metrics.${name}`;
    const result = form.parsed(field, () => parseResult(form.text(field), type === "binary"));
    return result ? [[name, result]] : [];
  });
  if (!given.length) return null;
  const kind = stopped ? { stopped } : given.length < names.length && { partial: true };
  return { ...asMeasured([...kept, ...given]), ...kind };
}

/** Turns pairs of a metric's name and its `value`, `sem` and `censored` into a request's fields. */
function asMeasured(results) {
  function part(key) {
    const found = compact(Object.fromEntries(results.map(([name, each]) => [name, each[key]])));
    return Object.keys(found).length ? found : undefined;
  }
  return compact({ metrics: part("value"), sem: part("sem"), censored: part("censored") });
}

/**
 * Reads one entry of `PUT /results`, with nothing in it that the user left alone.
 * @param {import("../lib/parse.js").Reader} form
 * @param {Study} study
 * @param {Trial} trial
 */
export function readEntry(form, study, trial) {
  const saved = trialFields(study, trial);
  const edited = Object.keys(saved).filter((field) => form.values[field] !== saved[field]);
  const params = readChangedSettings(form, study, trial, edited);
  const entry = compact({
    number: trial.number,
    if_unchanged_since: trial.updated_at,
    metadata: edited.includes("note") ? { note: form.text("note") || null } : undefined,
    block: edited.includes("block") ? form.text("block") || null : undefined,
    params,
  });
  const editsResult = edited.some((field) => !/^(note$|block$|params\.)/.test(field));
  if (!editsResult && (!params || isPending(trial))) return entry;

  // Metrics that the study does not declare have no field, and must outlast a correction.
  const undeclared = Object.entries(trial.metrics)
    .filter(([name]) => !metricNamed(study, name))
    .map(([name, value]) => [
      name,
      { value, sem: trial.sem?.[name], censored: trial.censored?.[name] },
    ]);
  const outcome = readOutcome(form, study, saved, undeclared);
  if (!outcome && !reportedOf(study).some(({ name }) => form.text(`metrics.${name}`)))
    form.error(`metrics.${reportedOf(study)[0].name}`, "Enter the result, or tick that it failed.");
  for (const field of edited)
    if (field.startsWith("metrics.") && saved[field] && !form.text(field) && !outcome?.failed)
      form.error(field, "A saved result cannot be emptied. Correct it, or exclude the trial.");
  const isAddition =
    trial.state === "completed" &&
    edited.every((field) => field === "note" || (field.startsWith("metrics.") && !saved[field]));
  return {
    ...entry,
    ...outcome,
    ...(isAddition ? { partial: true } : { overwrite: hasResult(trial) }),
  };
}

/** The server keeps a setting that is left out, so one may be emptied only with its condition. */
function readChangedSettings(form, study, trial, edited) {
  const isEdited = (name) => edited.includes(`params.${name}`);
  const mayBeOff = (name) => Object.keys(study.parameters[name].when ?? {}).some(isEdited);
  const names = Object.keys(study.parameters).filter(isEdited);
  for (const name of names) form.text(`params.${name}`, { required: !mayBeOff(name) });
  return names.length ? readSettings(form, study, names, trial.params) : undefined;
}

/**
 * Warns of each saved result that the entry would replace.
 * @param {import("../lib/parse.js").Reader} form
 * @param {Study} study
 * @param {Trial} trial
 */
export function warnOfReplaced(form, study, trial, entry) {
  const { failed, metrics = {} } = entry;
  const text = (measured, name) => format.written(measured, name, asText);
  const names = reportedOf(study).map(({ name }) => name);
  const saved = names.filter((name) => name in trial.metrics);
  const listed = format.list(saved.map((name) => `${name} = ${text(trial, name)}`));
  if (failed && saved.length && trial.state !== "failed")
    form.warn(
      "failed",
      `Failing the trial replaces the saved ${listed}. If only one measurement failed, untick the box, leave its cell empty and add a note.`,
    );
  for (const name of saved)
    if (Object.hasOwn(metrics, name) && text(entry, name) !== text(trial, name))
      form.warn(`metrics.${name}`, `This replaces the saved ${text(trial, name)}.`);
}

/**
 * Gives `post(entries)`, once the user has confirmed each value that the server finds to be on
 * another scale than the rest. `fieldOf(entry, metric)` is that value's field in the form.
 */
export async function withScaleCheck(entries, post, confirm, fieldOf) {
  const sent = entries.map((entry) =>
    entry.metrics ? { unusual_scale: "refuse", ...entry } : entry,
  );
  try {
    return await post(sent);
  } catch (error) {
    const unusual = error.problem?.unusual_scale;
    if (!unusual) throw error;
    const warning = ({ index, metric, message }) => [fieldOf(entries[index], metric), message];
    confirm(Object.fromEntries(unusual.map(warning)));
    for (const { index } of unusual) sent[index].unusual_scale = "accept";
    return withScaleCheck(sent, post, confirm, fieldOf);
  }
}

/**
 * Saves the entries, all or none. If a trial has changed unseen, `reload` shows how.
 * @returns {Promise<{trials: Trial[], warnings: string[]}>}
 */
export async function saveEntries(study, entries, { reload, confirm, fieldOf }) {
  const put = (results) => send("PUT", `studies/${study.id}/results`, { body: { results } });
  try {
    const { trials } = await withScaleCheck(entries, put, confirm, fieldOf);
    // Beside a result, null leaves the block as it is.
    const unblocked = entries.filter(
      ({ block, metrics, failed }) => block === null && (metrics || failed),
    );
    if (unblocked.length) await put(unblocked.map(({ number, block }) => ({ number, block })));
    const warnings = trials.flatMap(({ number, warnings = [] }) =>
      warnings.map((text) => `Trial ${number}: ${inFormWords(text)}`),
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

/**
 * Finds a queued or running trial with exactly these settings.
 * @returns {Promise<Trial | undefined>}
 */
export async function pendingTrialAt(study, params) {
  const query = { state: ["queued", "running"], sort: "-number", limit: MOST_PENDING };
  const { trials } = await get(`studies/${study.id}/trials`, query);
  const names = Object.keys(study.parameters);
  const given = new Map(Object.entries(params));
  return trials.find((trial) => names.every((name) => isSame(trial.params[name], given.get(name))));
}
