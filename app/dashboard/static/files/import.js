// Importing a sheet of trials or of catalogue points. Nothing is stored before a preview.

import { send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { useStudy } from "../lib/live.js";
import { keepChosenFile, keepFile, useKeptFile } from "../lib/store.js";
import { studyLink } from "../lib/study.js";
import { Badge, Button, Cell, Note, Notice, Table, useAction } from "../ui/basics.js";
import { Field, FileField, More, useFields, Within } from "../ui/fields.js";
import {
  AliasFields,
  asQuery,
  FileProblems,
  OPTION_LABELS,
  ReadingFields,
  SHEET_TYPES,
  useDryRun,
} from "./reading.js";

const BLANKS = [
  ["", "Leave them out"],
  ["queue", "Run them next"],
  ["fail", "Count them as failed"],
];
const NOUNS = { trials: "trial", catalogue: "point" };

export const importKey = (study, into = "trials") => `${study.id} ${into}`;

/** `into` is "trials" or "catalogue". */
export function Import({ into, label, hint }) {
  const { study, refresh } = useStudy();
  const key = importKey(study, into);
  const chosen = useKeptFile(key);
  const [imported, setImported] = useState(0);
  function onDone(report) {
    setImported(report.imported);
    keepFile(key);
    refresh();
  }
  function onChoose(file) {
    setImported(0);
    keepChosenFile(key, file);
  }
  return html`
    <${FileField} label=${label} hint=${hint} accept=${SHEET_TYPES} onChoose=${onChoose} />
    ${
      chosen &&
      html`
      <${Within} key=${chosen.file.name} values=${chosen.options} onChange=${(to) => keepFile(key, chosen.file, to)}>
        <${ChosenSheet} into=${into} file=${chosen.file} onDone=${onDone} onCancel=${() => keepFile(key)} />
      <//>`
    }
    ${
      imported > 0 &&
      html`<${Notice} kind="good">${format.count(imported, NOUNS[into])} imported. <a href=${studyLink(study)}>See the overview</a>.<//>`
    }`;
}

function ChosenSheet({ into, file, onDone, onCancel }) {
  const { study, path } = useStudy();
  const { values, set } = useFields();
  const options = { ...values, into };
  const offered = [
    ...["columns", "on_invalid"],
    ...(into === "trials" ? ["overwrite", "allow_repeats", "unusual_scale", "blank"] : []),
    ...(into === "trials" && study.outcomes.length > 1 ? ["partial"] : []),
  ];
  const route = `${path}/import`;
  const { answer: found, isCurrent } = useDryRun(
    route,
    file,
    { ...options, dry_run: true },
    offered,
  );
  const action = useAction();
  if (!found) return html`<p role="status">Reading ${file.name}…</p>`;
  const confirm = () =>
    action.run(() => send("POST", route, { file, query: asQuery(options) }).then(onDone));
  const isReady = isCurrent && !found.error && found.imported > 0;
  return html`
    <h3>${file.name}${found.tool && `, read as a table of ${found.tool}`}</h3>
    <${FileProblems} found=${found} />
    ${!found.error && html`<${ImportPreview} report=${found} />`}
    <${AliasFields} found=${found} />
    <${More} title="Columns and options" isUsed=${found.error}>
      <div class="fields">${found.columns?.map((column, index, all) => html`<${ColumnField} ...${column} id=${columnId(all, index)} />`)}</div>
      <h3>Options</h3>
      <${ReadingFields} found=${found} />
      <${Field} label=${OPTION_LABELS.on_invalid} type="checkbox" value=${values.on_invalid}
        onChange=${(skips) => set({ on_invalid: skips && "skip" })} />
      ${
        into === "trials" &&
        html`
        ${
          offered.includes("partial") &&
          html`<${Field} label=${OPTION_LABELS.partial} name="partial" type="checkbox"
          hint="Import the sheet again when the rest are in." />`
        }
        <${Field} label=${OPTION_LABELS.overwrite} name="overwrite" type="checkbox" />
        <${Field} label=${OPTION_LABELS.allow_repeats} name="allow_repeats" type="checkbox" />
        <${Field} label=${OPTION_LABELS.unusual_scale} type="checkbox" value=${values.unusual_scale}
          onChange=${(accepts) => set({ unusual_scale: accepts && "accept" })} />
        <div class="fields"><${Field} label=${OPTION_LABELS.blank} name="blank" options=${BLANKS} /></div>`
      }
    <//>
    ${action.failure}
    <div class="row">
      ${isReady && html`<${Button} class="primary" onClick=${confirm}>Import ${format.count(found.imported, NOUNS[into])}<//>`}
      <${Button} onClick=${onCancel}>Cancel<//>
    </div>`;
}

const letters = (index) =>
  (index < 26 ? "" : letters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

/** Its heading; or `$C`, if it has none or shares it. */
function columnId(columns, index) {
  const { column } = columns[index];
  const isShared = columns.some((other, at) => at !== index && other.column === column);
  return isShared || column === letters(index) ? `$${letters(index)}` : column;
}

/** Edits the option `columns`, in which null leaves a column out. */
function ColumnField({ id, column, role, name }) {
  const { study } = useStudy();
  const { values, set } = useFields();
  const renames = new Map(Object.entries(values.columns ?? {}));
  const names = [...Object.keys(study.parameters), ...study.outcomes.map((metric) => metric.name)];
  const roles = {
    parameter: name,
    metric: name,
    sem: `Standard error of ${name}`,
    metadata: "Kept as a note",
    ignored: "Left out",
  };
  const detected = roles[role] ?? `The trial's ${role === "trial" ? "number" : role}`;
  const choices = [undefined, ...names, "quantiler_block", null];
  const labels = [renames.has(id) ? "Detect" : detected, ...names, "Use as the block", "Leave out"];
  const onChange = (index) =>
    set({
      columns: Object.fromEntries(
        [...renames.set(id, choices[index])].filter(([, to]) => to !== undefined),
      ),
    });
  return html`
    <${Field} label="Column “${column}”" options=${[...labels.entries()]}
      value=${choices.indexOf(renames.get(id))} onChange=${onChange} />`;
}

function ImportPreview({ report }) {
  const { study } = useStudy();
  const names = Object.keys(study.parameters);
  const metrics = study.outcomes.map(({ name }) => name);
  const cells = (keys, record) => keys.map((key) => html`<${Cell} value=${record[key]} />`);
  const hasBlocks = report.preview?.some(({ block }) => block);
  /** @param {any} row */
  const trial = ({ row, action, number, state, params, ...measured }) => html`
    <tr>
      <td>${row}</td><td>${action === "add" ? "new" : number}</td><td><${Badge} kind=${state} /></td>
      ${cells(names, params)}${metrics.map((name) => html`<td>${format.written(measured, name)}</td>`)}
      ${hasBlocks && html`<${Cell} value=${measured.block ?? undefined} />`}
    </tr>`;
  const [heads, rows] = report.points?.length
    ? [names, report.points.map((point) => html`<tr>${cells(names, point)}</tr>`)]
    : [
        ["Row", "Trial", "State", ...names, ...metrics, ...(hasBlocks ? ["Block"] : [])],
        report.preview.map(trial),
      ];
  return html`
    <${Notice} kind=${report.imported ? "good" : "info"}>${outcome(report)}<//>
    ${rows.length > 0 && html`<${Table} label="Preview" kind="short" heads=${heads}>${rows}<//>`}
    <${Note}>${rows.length < report.imported && `These are the first ${rows.length}.`}<//>`;
}

function outcome(report) {
  const counts = [
    [report.added, "to add"],
    [report.updated, "to complete or change"],
    [report.partial, "still waiting for some results"],
    [report.unchanged, "already in the study"],
    [report.without_result, "left out for lack of a result"],
    [report.skipped, "skipped as unreadable"],
  ]
    .filter(([count]) => count)
    .map(([count, fate]) => `${format.count(count, "row")} ${fate}`);
  const verdict = report.imported ? "Preview" : "Nothing to import";
  return `${verdict}: ${counts.join(", ") || "the file has no rows"}.`;
}
