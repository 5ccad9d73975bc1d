// Descriptors from a sheet: numbers that tell the model which choices are alike.

import { send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { useStudy } from "../lib/live.js";
import { keepChosenFile, keepFile, useKeptFile } from "../lib/store.js";
import { Button, Notice, toast, useAction } from "../ui/basics.js";
import { Field, FileField, More, useFields, Within } from "../ui/fields.js";
import { ConfirmButton, Dialog } from "../ui/form.js";
import {
  AliasFields,
  asQuery,
  FileProblems,
  OPTION_LABELS,
  ReadingFields,
  SHEET_TYPES,
  useDryRun,
} from "./reading.js";

// Proxies refuse addresses of about 8,000 characters.
const LONGEST_LIST = 6000;
const UNMATCHED_ASKED = 12;

const DescriptorPicker = ({ onChoose }) => html`
  <${FileField} label="Sheet of descriptors" accept=${SHEET_TYPES} onChoose=${onChoose}
    hint="One row for each choice: its name, and columns of numbers such as mass or polarity. The model then learns about a choice from those like it." />`;

/** What the server found in the sheet, and the options for reading it. */
function DescriptorReport({ found }) {
  const some = (names) => format.shorten(format.list(names.map((name) => format.value(name))), 200);
  const keys = [["", "Detect"], ...(found.columns ?? []).map(({ column }) => column)];
  // A row that names no choice may be one that has no row, by another name.
  const unmatched = found.missing?.length ? found.unlisted.slice(0, UNMATCHED_ASKED) : [];
  const asked = unmatched.map((name) => ({
    column: found.key,
    value: String(name),
    mend: "values",
  }));
  return html`
    <${FileProblems} found=${found} />
    ${
      !found.error &&
      html`
      <${Notice} kind=${found.missing.length ? "warn" : "good"}>
        <div>${summary(found)}, named by the column “${found.key}”.</div>
        ${found.left_out.length > 0 && html`<div>Left out, as text, empty or constant: ${some(found.left_out.map(({ column }) => column))}.</div>`}
        ${found.missing.length > 0 && html`<div>The sheet has no row for ${some(found.missing)}.</div>`}
        ${found.added?.length > 0 && html`<div>New choices: ${some(found.added)}.</div>`}
      <//>`
    }
    <${AliasFields} found=${found} problems=${[...found.problems, ...asked]} />
    <${More} title="How the sheet is read" isUsed=${found.error}>
      <div class="fields"><${Field} label=${OPTION_LABELS.key} name="key" options=${keys} /></div>
      <${ReadingFields} found=${found} />
    <//>`;
}

const summary = ({ choices, descriptors }) =>
  `${format.count(Object.keys(descriptors).length, "descriptor")} for ${format.count(choices.length, "choice")}`;

/** For a parameter that is not saved yet. `choices()` are those typed so far; with none, each row is one. */
export function DraftDescriptors({ described, choices, onChange }) {
  const [sheet, setSheet] = useState(/** @type {any} */ (null));
  function onChoose(file) {
    const listed = choices();
    const fits =
      listed.length > 0 && encodeURIComponent(JSON.stringify(listed)).length < LONGEST_LIST;
    const options = sheet?.file.name === file.name ? sheet.options : {};
    setSheet({ file, options: { ...options, choices: fits && listed } });
  }
  function remove() {
    setSheet(null);
    onChange(null);
  }
  return html`
    <${DescriptorPicker} onChoose=${onChoose} />
    ${
      sheet &&
      html`
      <${Within} values=${sheet.options} onChange=${(options) => setSheet({ ...sheet, options })}>
        <${DraftSheet} ...${sheet} onRead=${onChange} />
      <//>`
    }
    ${
      described &&
      html`<div class="row">${!sheet && summary(described)}<${Button} class="link" onClick=${remove}>Remove the descriptors<//></div>`
    }`;
}

function DraftSheet({ file, options, onRead }) {
  const { answer: found } = useDryRun("descriptors", file, options, ["key"]);
  useLayoutEffect(() => {
    if (found && !found.error) onRead({ choices: found.choices, descriptors: found.descriptors });
  }, [found]);
  return found && html`<${DescriptorReport} found=${found} />`;
}

/** Gives the choices of a running study their descriptors. Only Cancel forgets a chosen sheet. */
export function DescriptorsDialog({ name, onClose }) {
  const { study, path, refresh } = useStudy();
  const key = `${study.id} descriptors ${name}`;
  const chosen = useKeptFile(key);
  function close() {
    keepFile(key);
    onClose();
  }
  async function onSaved() {
    toast("The change is saved.");
    close();
    await refresh();
  }
  const body = { parameters: { [name]: { descriptors: null } } };
  const remove = () => send("PATCH", path, { body }).then(onSaved);
  return html`
    <${Dialog} title="Descriptors of ${name}" onClose=${onClose}>
      <${DescriptorPicker} onChoose=${(file) => keepChosenFile(key, file)} />
      ${
        chosen
          ? html`
            <h3>${chosen.file.name}</h3>
            <${Within} values=${chosen.options} onChange=${(to) => keepFile(key, chosen.file, to)}>
              <${StudySheet} file=${chosen.file} parameter=${name} onSaved=${onSaved} onCancel=${close} />
            <//>`
          : study.descriptors[name] &&
            html`
            <div>
              <${ConfirmButton} label="Remove the descriptors" title="Remove the descriptors?" verb="Remove" onConfirm=${remove}>
                Only uploading their sheet again brings them back.
              <//>
            </div>`
      }
    <//>`;
}

function StudySheet({ file, parameter, onSaved, onCancel }) {
  const route = `${useStudy().path}/descriptors`;
  const options = { ...useFields().values, parameter };
  const { answer: found, isCurrent } = useDryRun(route, file, { ...options, dry_run: true }, [
    "key",
    "add_choices",
    "replace",
  ]);
  const action = useAction();
  const save = () => send("POST", route, { file, query: asQuery(options) }).then(onSaved);
  return html`
    ${found && html`<${DescriptorReport} found=${found} />`}
    <${Field} label=${OPTION_LABELS.add_choices} name="add_choices" type="checkbox" />
    <${Field} label=${OPTION_LABELS.replace} name="replace" type="checkbox" />
    ${action.failure}
    <div class="row">
      ${isCurrent && !found.error && html`<${Button} class="primary" onClick=${() => action.run(save)}>Save the descriptors<//>`}
      <${Button} onClick=${onCancel}>Cancel<//>
    </div>`;
}
