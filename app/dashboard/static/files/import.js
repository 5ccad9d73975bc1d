// Importing a sheet of trials or of catalogue points. Nothing is stored before a preview.

import { send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { useStudy } from "../study/context.js";
import { studyLink } from "../study/standing.js";
import { useAction } from "../ui/action.js";
import { Button, Notice } from "../ui/basics.js";
import { Field, FileField, More, useFields } from "../ui/fields.js";
import { AliasFields } from "./aliases.js";
import { ImportPreview } from "./import-preview.js";
import { holdFile, useHeldFile } from "./pending.js";
import { asQuery, Options, ReadingFields, SHEET_TYPES, Troubles, useTrialRun } from "./reading.js";
import { LABELS } from "./words.js";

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
  const held = useHeldFile(key);
  const [imported, setImported] = useState(0);
  function onDone(report) {
    setImported(report.imported);
    holdFile(key);
    refresh();
  }
  function onChoose(file) {
    setImported(0);
    holdFile(key, file, file.name === held?.file.name ? held?.options : {});
  }
  return html`
    <${FileField} label=${label} hint=${hint} accept=${SHEET_TYPES} onChoose=${onChoose} />
    ${
      held &&
      html`
      <${Options} key=${held.file.name} options=${held.options} onChange=${(to) => holdFile(key, held.file, to)}>
        <${Pending} into=${into} file=${held.file} onDone=${onDone} onCancel=${() => holdFile(key)} />
      <//>`
    }
    ${
      imported > 0 &&
      html`<${Notice} kind="good">${format.count(imported, NOUNS[into])} imported. <a href=${studyLink(study)}>See the overview</a>.<//>`
    }`;
}

function Pending({ into, file, onDone, onCancel }) {
  const { study, path } = useStudy();
  const { values, set } = useFields();
  const query = { ...asQuery(values), into };
  const { answer: found, isCurrent } = useTrialRun(`${path}/import`, file, {
    ...query,
    dry_run: true,
  });
  const action = useAction();
  if (!found) return html`<p role="status">Reading ${file.name}…</p>`;
  const confirm = () =>
    action.run(() => send("POST", `${path}/import`, { file, query }).then(onDone));
  const isReady = isCurrent && !found.refusal && found.imported > 0;
  return html`
    <h3>${file.name}${found.tool && `, read as a table of ${found.tool}`}</h3>
    <${Troubles} found=${found} />
    ${!found.refusal && html`<${ImportPreview} report=${found} />`}
    <${AliasFields} problems=${found.problems} />
    <${More} title="Columns and options" isUsed=${found.refusal}>
      <div class="fields">${found.columns?.map((column, index, all) => html`<${ColumnField} ...${column} id=${columnId(all, index)} />`)}</div>
      <h3>Options</h3>
      <${ReadingFields} found=${found} />
      <${Field} label=${LABELS.on_invalid} type="checkbox" value=${values.on_invalid}
        onChange=${(skips) => set({ on_invalid: skips && "skip" })} />
      ${
        into === "trials" &&
        html`
        ${
          study.outcomes.length > 1 &&
          html`<${Field} label=${LABELS.partial} name="partial" type="checkbox"
          hint="Import the sheet again when the rest are in." />`
        }
        <${Field} label=${LABELS.overwrite} name="overwrite" type="checkbox" />
        <${Field} label=${LABELS.allow_repeats} name="allow_repeats" type="checkbox" />
        <div class="fields"><${Field} label=${LABELS.blank} name="blank" options=${BLANKS} /></div>`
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
  const roles = { parameter: name, metric: name, metadata: "Kept as a note", ignored: "Left out" };
  const detected = roles[role] ?? `The trial's ${role === "trial" ? "number" : role}`;
  const choices = [undefined, ...names, null];
  const labels = [renames.has(id) ? "Detect" : detected, ...names, "Leave out"];
  const onChange = (index) =>
    set({
      columns: Object.fromEntries(
        [...renames.set(id, choices[index])].filter(([, to]) => to !== undefined),
      ),
    });
  return html`
    <${Field} label="Column “${format.shorten(column, 60)}”" options=${[...labels.entries()]}
      value=${choices.indexOf(renames.get(id))} onChange=${onChange} />`;
}
