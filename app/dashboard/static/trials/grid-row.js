// One trial in the grid.

import { html } from "../lib/html.js";
import { useStudy } from "../study/context.js";
import { Badge } from "../ui/basics.js";
import { Meanwhile } from "../ui/form.js";
import { Remarks, SettingCell, TrialLink } from "./marks.js";
import { changesInWords, editsOf } from "./result.js";

const SAYS_FAILED = /^(fail|failed|failure)$/i;

/** A number unticks "Failed", and the word "failed" in place of one ticks it. */
export function enter(edits, texts, { isFinal }) {
  const results = Object.keys(texts).filter((field) => field !== "note" && texts[field].trim());
  const failures = isFinal ? results.filter((field) => SAYS_FAILED.test(texts[field].trim())) : [];
  const restored = failures.map((field) => [field, edits.saved[field]]);
  edits.set({
    ...texts,
    ...Object.fromEntries(restored),
    ...(results.length > 0 && { failed: failures.length > 0 }),
  });
}

/** `faults` are sentences by field. On a narrow screen each cell shows its column's caption. */
export function GridRow({ trial, columns, faults = {}, isSaving }) {
  const { study } = useStudy();
  const { number } = trial;
  const edits = editsOf(study, trial);
  edits.store.use();
  const { values } = edits;

  function cell({ field, label }, column) {
    const isNote = field === "note";
    const type =
      (isFinal) =>
      ({ target }) =>
        enter(edits, { [field]: target.value }, { isFinal });
    return html`
      <td class=${isNote ? "note" : "input"} data-caption=${label}>
        <input type="text" autocomplete="off" spellcheck=${isNote} value=${values[field]}
          class=${isNote ? "" : `cell ${values.failed ? "void" : ""}`}
          placeholder=${isNote && values.failed ? "Why it failed" : ""}
          aria-label="${label} ${isNote ? "on" : "of"} trial ${number}"
          aria-invalid=${field in faults || undefined} aria-describedby="faults-${number}"
          data-number=${number} data-column=${column} onInput=${type(false)} onChange=${type(true)} />
      </td>`;
  }
  const cells = columns.map(cell);
  const messages = Object.entries(faults).map(([field, text]) => {
    const name = field.replace(/^(metrics|params)\./, "");
    return html`<div class="fault">${field.includes(".") ? `${name}: ` : ""}${text}</div>`;
  });
  const hasChanged = !isSaving && edits.changedMeanwhile.length > 0;
  return html`
    <tr class=${edits.isDirty ? "edited" : ""}>
      <td data-caption="Trial"><${TrialLink} number=${number} /></td>
      ${Object.keys(study.parameters).map((name) => html`<${SettingCell} trial=${trial} name=${name} />`)}
      ${cells.slice(0, -1)}
      <td data-caption="Failed">
        <input type="checkbox" aria-label="Trial ${number} failed" checked=${values.failed}
          onInput=${({ target }) => edits.set({ failed: target.checked })} />
      </td>
      ${cells.at(-1)}
      <td>${!["running", "completed"].includes(trial.state) && html`<${Badge} kind=${trial.state} />`}<${Remarks} trial=${trial} /></td>
    </tr>
    ${
      (hasChanged || messages.length > 0) &&
      html`
      <tr class="remark">
        <td id="faults-${number}" colspan="1000">
          <div>
            ${messages}
            ${hasChanged && html`<${Meanwhile} edits=${edits} describe=${(names) => changesInWords(trial, edits, names)} />`}
          </div>
        </td>
      </tr>`
    }`;
}
