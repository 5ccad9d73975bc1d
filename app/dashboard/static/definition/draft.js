// Drafting a study from a file: a sheet of past trials, a definition, or a backup.

import {
  AliasFields,
  FileProblems,
  ReadingFields,
  SHEET_TYPES,
  useDryRun,
} from "../files/reading.js";
import { isSame, unlike } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { lines } from "../lib/parse.js";
import { keepChosenFile, keepFile, useKeptFile } from "../lib/store.js";
import { Button, Notice, useAction } from "../ui/basics.js";
import { Field, FileField, More, useFields, Within } from "../ui/fields.js";
import { Confirm } from "../ui/form.js";
import { studyFields } from "./study.js";

const ROLES = [
  ["parameter", "Something I vary"],
  ["metric", "A result"],
  ["metadata", "A note"],
];
// What a study's JSON has beside its definition.
const NOT_DEFINITION =
  /^(id|state|counts|model|revision|warnings|unconfirmed|catalogue_size|cost_\w+|\w+_at)$/;

export const DRAFT = "draft";
export const isBackup = (chosen) => /\.json$/i.test(chosen?.file.name ?? "");

/** Fills in the form that `edits` belongs to. A sheet or a backup is kept under `DRAFT`. */
export function DraftFromFile({ edits }) {
  const chosen = useKeptFile(DRAFT);
  const action = useAction();
  const [replacement, setReplacement] = useState(/** @type {any} */ (null));

  async function read(file) {
    if (!isBackup({ file })) return keepChosenFile(DRAFT, file);
    const given = await new Response(file).json().catch((error) => {
      throw new Error(`${file.name} is not JSON: ${error.message}`);
    });
    if (given?.format_version !== undefined) return keepFile(DRAFT, file);
    const fields = readDefinition(file, { name: edits.values.name, ...given });
    const overwrites = Object.entries(edits.typed).some(
      ([name, typed]) => name in fields && !isSame(typed, fields[name]),
    );
    if (overwrites) setReplacement(fields);
    else fill(fields);
  }
  function fill(fields) {
    keepFile(DRAFT);
    edits.set({ ...fields, draft: undefined });
  }
  return html`
    <${FileField} label="File" accept="${SHEET_TYPES},.json" onChoose=${(file) => action.run(() => read(file))}
      hint="A CSV or Excel sheet with one experiment on each row, or a study's JSON definition or backup." />
    ${action.failure}
    ${
      replacement &&
      html`
      <${Confirm} title="Replace what is in the form?" verb="Replace" onConfirm=${() => fill(replacement)} onClose=${() => setReplacement(null)}>
        The file's definition takes the place of what you have entered.
      <//>`
    }
    ${
      chosen &&
      html`
      <div class="row"><h3>${chosen.file.name}</h3><${Button} class="link" onClick=${() => keepFile(DRAFT)}>Do without it<//></div>
      ${
        isBackup(chosen)
          ? html`<${Notice} kind="good">This is a backup of a whole study. Give it a name, or leave the name empty to keep its own.<//>`
          : html`
            <${Within} key=${chosen.file.name} values=${chosen.options} onChange=${(to) => keepFile(DRAFT, chosen.file, to)}>
              <${Sheet} file=${chosen.file} edits=${edits} />
            <//>`
      }`
    }`;
}

/** Gives the form's fields. What the form has no field for would be lost, and so is refused. */
function readDefinition(file, given) {
  if (!Object.values(given.parameters ?? [null]).every((each) => each?.type || Array.isArray(each)))
    throw new Error(
      `${file.name} is neither a backup nor a definition whose parameters each have a type.`,
    );
  const fields = studyFields(given);
  const strange = (record, row, ...others) =>
    Object.keys(Array.isArray(record) ? {} : (record ?? {})).filter(
      (key) => !Object.hasOwn(row, key) && !others.includes(key),
    );
  const ofParameter = ["choices", "values", "descriptors", "context", "fidelity"];
  const unknown = [
    ...strange(given, fields, "direction").filter((key) => !NOT_DEFINITION.test(key)),
    ...fields.parameters.flatMap((row) => strange(given.parameters[row.name], row, ...ofParameter)),
    ...strange(given.initial_design, fields.initial_design),
    ...fields.metrics.flatMap((row) => strange(given.metrics?.[row.name], row)),
  ];
  if (unknown.length)
    throw new Error(
      `${file.name} has fields that no definition has: ${format.list(unknown)}. Check their spelling.`,
    );
  return fields;
}

function Sheet({ file, edits }) {
  const { values: options, set } = useFields();
  const { answer: found } = useDryRun("infer", file, options, ["roles", "metrics", "parameters"]);
  useLayoutEffect(() => {
    if (!found?.definition) return;
    const questions = found.questions.map(({ column }) => column);
    const fields = studyFields(found.definition);
    // A sheet does not say that a result has no goal, so the user must.
    const metrics = fields.metrics.map((row) => ({ ...row, goal: row.goal.replace("none", "") }));
    edits.set(redrafted(edits, { ...fields, metrics, questions }));
  }, [found]);
  if (!found) return html`<p role="status">Reading the file…</p>`;

  const columns = (found.columns ?? []).filter(({ role }) => ROLES.some(([each]) => each === role));
  const answers = new Map(Object.entries(options.roles ?? {}));
  const assign = (column, role) => set({ roles: { ...options.roles, [column]: role } });
  const question = ({ column, roles, text }) => html`
    <${Notice} key=${column} kind="warn">
      ${text}
      <div class="row" role="group" aria-label="Role of ${column}">
        ${roles.map((role) => html`<${Button} onClick=${() => assign(column, role)}>${Object.fromEntries(ROLES)[role]}<//>`)}
      </div>
    <//>`;
  const menu = ({ column, role }) => html`
    <${Field} key=${column} label=${column} options=${ROLES} value=${answers.get(column) ?? role}
      onChange=${(to) => assign(column, to)} />`;
  return html`
    ${
      found.error
        ? html`<${FileProblems} found=${found} />`
        : html`
          <${Notice} kind="good">Read ${format.count(found.rows, "row")}. Check what each column is, then widen the ranges below if you want to search beyond them. The rows are imported in the next step.<//>
          <${More} title="What was guessed" isUsed=${found.problems.length || found.encoding === "cp1252"}><${FileProblems} found=${found} /><//>`
    }
    ${found.questions.map(question)}
    <${AliasFields} found=${found} />
    <div class="fields">${columns.map(menu)}</div>
    <${More} title="How the file is read" isUsed=${found.error}><${ReadingFields} found=${found} /><//>`;
}

/**
 * Gives the changes that a new draft makes to the form. The user's own rows stay, as does what they
 * typed over a drafted row, or removed. A row that this draft lacks is set aside for a later one.
 */
function redrafted({ values, saved }, fresh) {
  const last = values.draft ?? { constraints: "" };
  const draft = { constraints: fresh.constraints, questions: fresh.questions };
  const changes = { draft };
  for (const list of ["parameters", "metrics"]) {
    const { names = [], setAside = [] } = last[list] ?? {};
    const own = values[list].filter(
      ({ key, ...row }) => !row.drafted && !isSame(row, saved[list][0]),
    );
    const earlier = [...values[list].filter((row) => row.drafted), ...setAside];
    const rows = fresh[list]
      .filter(({ name }) => !own.some((row) => row.name === name))
      .map((row) => {
        const typed = earlier.find(({ given }) => given === row.given);
        if (typed) return { ...row, ...unlike(typed, typed.drafted), drafted: row };
        return !names.includes(row.given) && { ...row, drafted: row };
      });
    const drafted = fresh[list].map(({ given }) => given);
    draft[list] = {
      names: drafted,
      setAside: earlier.filter(({ given }) => !drafted.includes(given)),
    };
    changes[list] = [...rows.filter(Boolean), ...own];
  }
  const [typed, before, now] = [values, last, fresh].map(({ constraints }) => lines(constraints));
  const kept = typed.filter((text) => !before.includes(text) || now.includes(text));
  const constraints = new Set([...kept, ...now.filter((text) => !before.includes(text))]);
  return { ...changes, constraints: [...constraints].join("\n") };
}

/** Warns of the columns whose role is in doubt, and that the user has not settled. */
export function warnOfOpenQuestions(form) {
  const columns = (form.values.draft?.questions ?? []).map((column) => `“${column}”`);
  if (columns.length)
    form.warn(
      "",
      `You have not said what ${format.list(columns)} ${columns.length > 1 ? "are" : "is"}, under “Start from a file”.`,
    );
}

/** The options for importing the sheet into the study that the form's `values` describe. */
export function importOptions(options, values) {
  const reading = { ...options, roles: undefined };
  const renamed = [...values.parameters, ...values.metrics].filter(
    ({ name, given, drafted }) => drafted && name !== given,
  );
  const columns = Object.fromEntries(renamed.map(({ name, given }) => [given, name.trim()]));
  return { ...reading, ...(renamed.length > 0 && { columns }) };
}
