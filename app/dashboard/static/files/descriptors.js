// Descriptors from a sheet: numbers that tell the model which choices are alike.

import * as format from "../lib/format.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { Button, Notice } from "../ui/basics.js";
import { Field, FileField, More } from "../ui/fields.js";
import { AliasFields } from "./aliases.js";
import { asQuery, Options, ReadingFields, SHEET_TYPES, Troubles, useTrialRun } from "./reading.js";
import { LABELS } from "./words.js";

// Proxies refuse addresses of about 8,000 characters.
const LONGEST_LIST = 6000;
const STRAYS_ASKED = 12;

export const DescriptorPicker = ({ onChoose }) => html`
  <${FileField} label="Sheet of descriptors" accept=${SHEET_TYPES} onChoose=${onChoose}
    hint="One row for each choice: its name, and columns of numbers such as mass or polarity. The model then learns about a choice from those like it." />`;

/** What the server found in the sheet, and the options for reading it. */
export function DescriptorReport({ found }) {
  const some = (names) => format.shorten(format.list(names.map(String)), 200);
  const keys = [["", "Detect"], ...(found.columns ?? []).map(({ column }) => [column, column])];
  // A row that names no choice may be one that has no row, by another name.
  const strays = found.missing?.length ? found.unlisted.slice(0, STRAYS_ASKED) : [];
  const asked = strays.map((name) => ({ column: found.key, value: String(name), mend: "values" }));
  return html`
    <${Troubles} found=${found} />
    ${
      !found.refusal &&
      html`
      <${Notice} kind=${found.missing.length ? "warn" : "good"}>
        <div>${summary(found)}, named by the column “${found.key}”.</div>
        ${found.left_out.length > 0 && html`<div>Left out, as text, empty or constant: ${some(found.left_out.map(({ column }) => column))}.</div>`}
        ${found.missing.length > 0 && html`<div>The sheet has no row for ${some(found.missing)}.</div>`}
        ${found.added?.length > 0 && html`<div>New choices: ${some(found.added)}.</div>`}
      <//>`
    }
    <${AliasFields} problems=${asked} />
    <${More} title="How the sheet is read" isUsed=${found.refusal}>
      <div class="fields"><${Field} label=${LABELS.key} name="key" options=${keys} /></div>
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
    setSheet({ file, options: { choices: fits && listed } });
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
      <${Options} options=${sheet.options} onChange=${(options) => setSheet({ ...sheet, options })}>
        <${DraftSheet} ...${sheet} onRead=${onChange} />
      <//>`
    }
    ${
      described &&
      html`<div class="row">${!sheet && summary(described)}<${Button} class="link" onClick=${remove}>Remove the descriptors<//></div>`
    }`;
}

function DraftSheet({ file, options, onRead }) {
  const { answer: found } = useTrialRun("descriptors", file, asQuery(options));
  useLayoutEffect(() => {
    if (found && !found.refusal) onRead({ choices: found.choices, descriptors: found.descriptors });
  }, [found]);
  return found && html`<${DescriptorReport} found=${found} />`;
}
