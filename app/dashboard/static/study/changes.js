// The dialogs that change a study. Each sends only what the user has changed.

import { readConditions } from "../definition/conditions.js";
import { MetricFields, metricFields, readMetric } from "../definition/metric.js";
import { NoteFields, noteFields, readNotes } from "../definition/notes.js";
import {
  ParameterFields,
  parameterFields,
  readName,
  readParameter,
  readSetting,
} from "../definition/parameter.js";
import { PlanFields, planFields, readPlan } from "../definition/plan.js";
import { readSources, SourceFields, sourceFields } from "../definition/sources.js";
import { send } from "../lib/api.js";
import { patchBetween, useEdits } from "../lib/edits.js";
import { html } from "../lib/html.js";
import { compact, Reader } from "../lib/reader.js";
import { toast } from "../ui/basics.js";
import { FormDialog } from "../ui/dialog.js";
import { useStudy } from "./context.js";

const changesBy = (read) => (form, saved) => patchBetween(read(new Reader(saved)), read(form));

/** `fields(study)` are the form's, and `patch(form, saved)` is the change that they now ask for. */
function ChangeDialog({ part = "study", title, fields, patch, children, ...dialog }) {
  const { study, path, refresh } = useStudy();
  const edits = useEdits(`${study.id} ${part} ${title}`, fields(study));
  async function save(body) {
    if (!edits.isDirty) return;
    await send("PATCH", path, { body });
    toast("The change is saved.");
    return fields(await refresh());
  }
  const read = (form) => patch(form, edits.saved);
  return html`<${FormDialog} ...${{ title, edits, read, save }} ...${dialog}>${children}<//>`;
}

export const NotesDialog = ({ onClose }) => html`
  <${ChangeDialog} title="Describe the study" fields=${noteFields} patch=${changesBy(readNotes)} onClose=${onClose}>
    <${NoteFields} />
  <//>`;

export function PlanDialog({ onClose }) {
  const metrics = useStudy().study.outcomes.map(({ name }) => name);
  return html`
    <${ChangeDialog} title="Change the plan" fields=${planFields} patch=${changesBy(readPlan)} onClose=${onClose}>
      <${PlanFields} metrics=${metrics} exists />
    <//>`;
}

export const SourcesDialog = ({ onClose }) => html`
  <${ChangeDialog} title="Learn from earlier studies" fields=${sourceFields} patch=${changesBy(readSources)} onClose=${onClose}>
    <${SourceFields} own=${useStudy().study.id} />
  <//>`;

function newName(form, taken) {
  const name = readName(form);
  if (taken.includes(name)) form.fault("name", "The study has this one already.");
  return name;
}

/** The server keeps the descriptors of the choices that stay. Those of new ones are unknown at first. */
function undescribed(form, choices, columns) {
  const added = choices.filter((choice) => !form.values.known.includes(choice));
  if (!added.length) return {};
  form.doubt(
    "options",
    "A new choice has no descriptors until you upload them, under “Descriptors”.",
  );
  return {
    descriptors: Object.fromEntries(columns.map((column) => [column, added.map(() => null)])),
  };
}

/** Without a `name`, it adds one. */
export function ParameterDialog({ name, onClose }) {
  const { parameters, descriptors, total } = useStudy().study;
  const names = Object.keys(parameters);
  const read = (form) =>
    compact({ ...readParameter(form), when: readConditions(form, parameters) });
  function patch(form, saved) {
    const changes = name ? changesBy(read)(form, saved) : read(form);
    const backfill = readSetting(form, "backfill", read(form));
    if (!name && total && !form.values.when.length) form.text("backfill", { required: true });
    const unknown =
      descriptors[name] && changes.choices && undescribed(form, changes.choices, descriptors[name]);
    return { parameters: { [name ?? newName(form, names)]: { ...changes, ...unknown, backfill } } };
  }
  return html`
    <${ChangeDialog} part="parameter" title=${name ? `Change ${name}` : "Add a parameter"} patch=${patch} onClose=${onClose}
      fields=${(study) => parameterFields(name, study.parameters)} api=${(values) => `parameters.${values.name.trim()}`}>
      <p class="muted">Past trials stay, and still teach the model.</p>
      <${ParameterFields} names=${names} exists=${Boolean(name)} hasHistory=${total > 0} />
    <//>`;
}

/** Without a `name`, it adds one. */
export function MetricDialog({ name, onClose }) {
  const names = useStudy().study.outcomes.map((metric) => metric.name);
  const fields = ({ metrics, direction }) =>
    metricFields(name, name ? (metrics?.[name] ?? { goal: direction }) : null);
  const patch = (form, saved) => ({
    metrics: {
      [name ?? newName(form, names)]: name ? changesBy(readMetric)(form, saved) : readMetric(form),
    },
  });
  return html`
    <${ChangeDialog} part="metric" title=${name ? `Change ${name}` : "Add a result"} ...${{ fields, patch, onClose }}
      api=${(values) => `metrics.${values.name.trim()}`}>
      ${!name && html`<p class="muted">Past trials will wait for this result under “Run trials”, and cannot be the best without it.</p>`}
      <${MetricFields} exists=${Boolean(name)} />
    <//>`;
}
