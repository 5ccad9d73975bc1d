// Queueing the fresh runs that confirm a point.

import { get, postIdempotent } from "../lib/api.js";
import { useRequestFields } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStudy } from "../lib/live.js";
import { toast } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { Dialog, Form } from "../ui/form.js";
import { Settings } from "./cells.js";

export async function queueConfirmation({ path, refresh }, body) {
  const { trials, cancelled } = await postIdempotent(`${path}/confirm`, body);
  const warnings = cancelled.length
    ? [`The earlier confirmation's queued trials ${format.numberRanges(cancelled)} are cancelled.`]
    : [];
  toast(`${format.count(trials.length, "fresh run")} queued.`, warnings);
  await refresh();
}

/** Without `params`, it confirms the best trial. */
export function ConfirmForm({ params, verb, onQueued }) {
  const context = useStudy();
  const { study } = context;
  const edits = useRequestFields(`${study.id} confirm`, { repeats: "10" });
  const read = (form) => ({
    params,
    repeats: form.number("repeats", { required: true, whole: true, above: 0 }),
  });
  async function save(body, confirm) {
    const { comparison } = await get(`ui/studies/${study.id}`);
    if (comparison?.pending)
      confirm({ "": "Another confirmation is not finished. This one would take its place." });
    await queueConfirmation(context, body).then(onQueued);
  }
  return html`
    <${Form} keeps ...${{ edits, read, save, verb }}>
      <div class="fields">
        <${Field} label=${study.baseline ? "Pairs of runs" : "Fresh runs"} name="repeats" inputmode="numeric" />
      </div>
    <//>`;
}

/** For a point other than the best trial's. */
export function ConfirmDialog({ params, onClose, onQueued = onClose }) {
  const about = useStudy().study.baseline
    ? "Fresh runs of these settings and of the baseline are queued, in pairs and in random order."
    : "Fresh runs of these settings are queued, to find their true average.";
  return html`
    <${Dialog} title="Confirm these settings" onClose=${onClose}>
      <p class="muted">${about} The Overview will show the answer.</p>
      <${Settings} params=${params} />
      <${ConfirmForm} params=${params} verb="Queue the runs" onQueued=${onQueued} />
    <//>`;
}
