// Adding a trial that nobody suggested.

import { postOnce } from "../lib/api.js";
import { useEdits } from "../lib/edits.js";
import { html } from "../lib/html.js";
import { useStudy } from "../study/context.js";
import { toast } from "../ui/basics.js";
import { FormDialog } from "../ui/dialog.js";
import { OutcomeFields, SettingFields } from "./fields.js";
import { readOutcome, readSettings } from "./result.js";

export function OwnTrialDialog({ onClose }) {
  const { study, path, refresh } = useStudy();
  const edits = useEdits(`${study.id} own trial`, {});

  function read(form) {
    for (const [name, { when }] of Object.entries(study.parameters))
      form.text(`params.${name}`, { required: !when });
    const note = form.text("note");
    const params = readSettings(form, study, Object.keys(study.parameters));
    return { params, ...readOutcome(form, study), ...(note && { metadata: { note } }) };
  }
  async function save(trial) {
    const { trials, warnings } = await postOnce(`${path}/trials`, { trials: [trial] });
    const [{ number, state }] = trials;
    const fate =
      state === "queued" ? "is queued, and comes first when you ask for trials" : "is saved";
    toast(
      `Trial ${number} ${fate}.`,
      warnings.map((text) => text.replace(/^trials\.0\.\w+\./, "")),
    );
    refresh();
  }
  return html`
    <${FormDialog} title="Add a trial of your own" verb="Add" ...${{ edits, read, save, onClose }}>
      <p class="muted">With a result, the model learns from it. Without one, it is the next trial to be handed out.</p>
      <${SettingFields} api="trials.0" />
      <${OutcomeFields} api="trials.0" />
    <//>`;
}
