// One trial, kept up to date while it is open, and what can be done about it.

import { get, send } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { may } from "../lib/session.js";
import { useStudy } from "../study/context.js";
import { useAction } from "../ui/action.js";
import { Button, toast } from "../ui/basics.js";
import { ClosingForm, Dialog } from "../ui/dialog.js";
import { More } from "../ui/fields.js";
import { TrialDetails } from "./details.js";
import { OutcomeFields, SettingFields } from "./fields.js";
import {
  changesInWords,
  editsOf,
  hasResult,
  readEntry,
  saveEntries,
  trialFields,
} from "./result.js";

export function TrialDialog({ number, onClose }) {
  const { study, path } = useStudy();
  const [trial, reload] = useLoaded(() => get(`${path}/trials/${number}`), [study]);
  const [isEditing, setEditing] = useState(false);
  if (!trial) return null;
  return html`
    <${Dialog} title="Trial ${number}" onClose=${onClose}>
      ${
        isEditing
          ? html`<${ResultForm} ...${{ trial, reload, onClose }} />`
          : html`
            <${TrialDetails} trial=${trial} />
            ${may("write") && html`<${Actions} ...${{ trial, reload, onClose }} onEdit=${() => setEditing(true)} />`}`
      }
    <//>`;
}

function Actions({ trial, reload, onEdit, onClose }) {
  const { path, refresh } = useStudy();
  const action = useAction();
  const own = `${path}/trials/${trial.number}`;
  const change = (news, request) => () =>
    action.run(async () => {
      await request().catch(async (error) => {
        if (error.status !== 409) throw error;
        await reload();
        throw new Error("Somebody else has just changed this trial. Check it, and try again.");
      });
      toast(`Trial ${trial.number} ${news}.`);
      onClose();
      refresh();
    });
  const body = { excluded: !trial.excluded, if_unchanged_since: trial.updated_at };
  const toggle = change(trial.excluded ? "counts again" : "is excluded", () =>
    send("PATCH", own, { body }),
  );
  const cancel = change("is cancelled", () => send("POST", `${own}/cancel`));
  return html`
    ${action.failure}
    <div class="row">
      <${Button} class="primary" onClick=${onEdit}>${hasResult(trial) ? "Correct the result" : "Enter the result"}<//>
      ${(hasResult(trial) || trial.excluded) && html`<${Button} onClick=${toggle}>${trial.excluded ? "Include again" : "Exclude"}<//>`}
      ${["running", "queued"].includes(trial.state) && html`<${Button} onClick=${cancel}>Cancel the trial<//>`}
    </div>`;
}

function ResultForm({ trial, reload, onClose }) {
  const { study, refresh } = useStudy();
  const edits = editsOf(study, trial);
  edits.store.use();
  async function save(entry) {
    if (!edits.isDirty) return;
    const { trials, warnings } = await saveEntries(study, [entry], reload);
    toast(`Trial ${trial.number} is saved.`, warnings);
    await Promise.all([reload(), refresh()]);
    return trialFields(study, trials[0]);
  }
  return html`
    <${ClosingForm} ...${{ edits, save, onClose }} read=${(form) => readEntry(form, study, trial, edits)}
      meanwhile=${(names) => changesInWords(trial, edits, names)}>
      ${hasResult(trial) && html`<p class="muted">An earlier result stays on record.</p>`}
      <${OutcomeFields} api="results.0" />
      <${More} title="It was run with other settings" isUsed=${Object.keys(edits.typed).some((name) => name.startsWith("params."))}>
        <${SettingFields} api="results.0" params=${trial.params} />
      <//>
    <//>`;
}
