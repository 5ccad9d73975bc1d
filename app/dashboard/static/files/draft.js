// Drafting a study from a file: a sheet of past trials, a definition, or a backup.

import { studyFields } from "../definition/study.js";
import { isSame } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html, useLayoutEffect } from "../lib/html.js";
import { useAction } from "../ui/action.js";
import { Button, Notice } from "../ui/basics.js";
import { Field, FileField, More, useFields } from "../ui/fields.js";
import { AliasFields } from "./aliases.js";
import { holdFile, useHeldFile } from "./pending.js";
import { asQuery, Options, ReadingFields, SHEET_TYPES, Troubles, useTrialRun } from "./reading.js";

const ROLES = [
  ["parameter", "Something I vary"],
  ["metric", "A result"],
  ["metadata", "A note"],
];

export const DRAFT = "draft";
export const isBackup = (held) => /\.json$/i.test(held?.file.name ?? "");

/** Fills in the form that `edits` belongs to. A sheet or a backup is held under `DRAFT`. */
export function DraftFromFile({ edits }) {
  const held = useHeldFile(DRAFT);
  const action = useAction();

  async function read(file) {
    holdFile(DRAFT);
    if (!isBackup({ file })) return holdFile(DRAFT, file);
    const given = await new Response(file).json().catch((error) => {
      throw new Error(`${file.name} is not JSON: ${error.message}`);
    });
    if (given?.format_version !== undefined) return holdFile(DRAFT, file);
    if (!Object.values(given?.parameters ?? [null]).every((each) => each?.type))
      throw new Error(
        `${file.name} is neither a backup nor a definition whose parameters each have a type.`,
      );
    edits.set(studyFields({ name: edits.values.name, ...given }));
  }
  return html`
    <${FileField} label="File" accept="${SHEET_TYPES},.json" onChoose=${(file) => action.run(() => read(file))}
      hint="A CSV or Excel sheet with one experiment on each row, or a study's JSON definition or backup." />
    ${action.failure}
    ${
      held &&
      html`
      <div class="row"><h3>${held.file.name}</h3><${Button} class="link" onClick=${() => holdFile(DRAFT)}>Do without it<//></div>
      ${
        isBackup(held)
          ? html`<${Notice} kind="good">This is a backup of a whole study. Give it a name, or leave the name empty to keep its own.<//>`
          : html`
            <${Options} key=${held.file.name} options=${held.options} onChange=${(to) => holdFile(DRAFT, held.file, to)}>
              <${Sheet} file=${held.file} edits=${edits} />
            <//>`
      }`
    }`;
}

function Sheet({ file, edits }) {
  const { values: options, set } = useFields();
  const { answer: found } = useTrialRun("infer", file, asQuery(options));
  useLayoutEffect(() => {
    if (found?.definition) edits.set(redrafted(edits, studyFields(found.definition)));
  }, [found]);
  if (!found) return html`<p role="status">Reading the file…</p>`;

  const columns = (found.columns ?? []).filter(({ role }) => ROLES.some(([each]) => each === role));
  const nameOf = (column) => column.name ?? column.column;
  function roleOf(column) {
    if (!options.metrics) return column.role;
    if (options.parameters.includes(nameOf(column))) return "parameter";
    return Object.hasOwn(options.metrics, nameOf(column)) ? "metric" : "metadata";
  }
  function assign(changed, to) {
    const having = (role) =>
      columns.filter((each) => (each === changed ? to : roleOf(each)) === role).map(nameOf);
    set({
      parameters: having("parameter"),
      metrics: Object.fromEntries(
        having("metric").map((name) => [name, found.definition?.metrics?.[name] ?? {}]),
      ),
    });
  }
  const reread = (to) => set({ ...to, parameters: undefined, metrics: undefined });
  const guesses = { ...found, refusal: undefined };
  return html`
    ${
      found.refusal
        ? html`<${Troubles} found=${found} />`
        : html`
          <${Notice} kind="good">Read ${format.count(found.rows, "row")}. Check what each column is, then widen the ranges below if you want to search beyond them. The rows are imported in the next step.<//>
          <${More} title="What was guessed" isUsed=${found.problems?.length || found.encoding === "cp1252"}><${Troubles} found=${guesses} /><//>`
    }
    <${AliasFields} problems=${found.problems} />
    <div class="fields">
      ${columns.map(
        (column) => html`
          <${Field} label=${format.shorten(column.column, 60)} options=${ROLES} value=${roleOf(column)}
            onChange=${(to) => assign(column, to)} />`,
      )}
    </div>
    <${More} title="How the file is read" isUsed=${found.refusal}>
      <${Options} options=${options} onChange=${reread}><${ReadingFields} found=${found} /><//>
    <//>`;
}

/** The changes that a new draft makes to the form. What the user typed over the last one stays. */
function redrafted(edits, draft) {
  const { values, saved } = edits;
  const last = values.draft ?? saved;
  const overlaid = (fresh, old, typed) =>
    Object.fromEntries(
      Object.keys(fresh).map((key) => [
        key,
        isSame(typed[key], old[key]) ? fresh[key] : typed[key],
      ]),
    );
  const rows = (list) => {
    const find = (within, { given }) => within[list].find((row) => row.given === given);
    const drafted = draft[list].map((row) => {
      const [old, typed] = [find(last, row), find(values, row)];
      return old ? typed && overlaid(row, old, typed) : row;
    });
    return [...drafted.filter(Boolean), ...values[list].filter((row) => row.name && !row.given)];
  };
  const { constraints } = overlaid(draft, last, values);
  return { draft, constraints, parameters: rows("parameters"), metrics: rows("metrics") };
}

/** The options for importing the sheet into the study that the form's `values` describe. */
export function importOptions(options, values) {
  const reading = { ...options, parameters: undefined, metrics: undefined };
  const renamed = [...values.parameters, ...values.metrics].filter(
    ({ name, given }) => given && name.trim() !== given,
  );
  const columns = Object.fromEntries(renamed.map(({ name, given }) => [given, name.trim()]));
  return { ...reading, ...(renamed.length > 0 && { columns }) };
}
