// The study's definition, and the ways to change it.

import { send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { goalWords } from "../lib/metrics.js";
import { describeExtras, describeValues } from "../lib/parameters.js";
import { may } from "../lib/session.js";
import { Button, Card, Facts, toast } from "../ui/basics.js";
import { Confirm } from "../ui/dialog.js";
import { Table } from "../ui/table.js";
import {
  MetricDialog,
  NotesDialog,
  ParameterDialog,
  PlanDialog,
  SourcesDialog,
} from "./changes.js";
import { useStudy } from "./context.js";
import { DescriptorsDialog } from "./descriptors.js";

export function SettingsTab() {
  const { study } = useStudy();
  const [dialog, setDialog] = useState(/** @type {unknown} */ (null));
  const opener = (text, Opened, { name = undefined, label = text, kind = "" } = {}) =>
    may("write") &&
    html`
      <${Button} class=${kind} aria-label=${label}
        onClick=${() => setDialog(html`<${Opened} name=${name} onClose=${() => setDialog(null)} />`)}>${text}<//>`;
  const row = (name, words, aside, ...buttons) => html`
    <tr key=${name}>
      <td class="text strong">${name}</td>
      <td class="wrap">${words}<div class="muted">${aside}</div></td>
      <td class="end"><div class="row">${buttons}</div></td>
    </tr>`;
  const changer = (Opened, name) => opener("Change", Opened, { name, label: `Change ${name}` });
  const describer = (name) =>
    opener("Descriptors", DescriptorsDialog, { name, label: `Descriptors of ${name}` });
  const parameters = Object.entries(study.parameters).map(([name, each]) =>
    row(
      name,
      describeValues(each),
      describeExtras(each, study.descriptors[name]),
      each.choices && describer(name),
      changer(ParameterDialog, name),
    ),
  );
  const metrics = study.outcomes.map((each) =>
    row(
      each.name,
      goalWords(each),
      each.formula && html`= <code>${each.formula}</code>`,
      changer(MetricDialog, each.name),
    ),
  );
  const about = [
    ["Description", study.description || "none"],
    ["Tags", study.tags.join(", ") || "none"],
    ["Created", format.moment(study.created_at)],
    ["Id", html`<code>${study.id}</code>`],
  ];
  return html`
    <${Card} title="Parameters" about="Narrow or widen one as you learn, or when a reagent runs out.">
      <${Table} label="Parameters" kind="loose" heads=${["Name", "Values", ""]}>${parameters}<//>
      <div>${opener("Add a parameter", ParameterDialog)}</div>
    <//>
    <${Card} title="Results" about="Limits and targets can change at any time.">
      <${Table} label="Results" kind="loose" heads=${["Name", "Goal and limits", ""]}>${metrics}<//>
      <div>${opener("Add a result", MetricDialog)}</div>
    <//>
    <div class="columns halves">
      <${Card} title="Plan"><${Facts} pairs=${planFacts(study)} /><div>${opener("Change the plan", PlanDialog)}</div><//>
      <div class="stack">
        <${Card} title="Earlier studies">
          <p>${study.learn_from.length ? `It learns from ${format.list(study.learn_from)}.` : "It learns from no other study."}</p>
          <div>${opener("Choose earlier studies", SourcesDialog)}</div>
        <//>
        <${Card} title="About"><${Facts} pairs=${about} /><div>${opener("Describe and tag", NotesDialog)}</div><//>
      </div>
    </div>
    <div class="row">
      ${may("write") && html`<a class="button" href="#/new/${study.id}">Start a study like this one</a>`}
      ${may("admin") && opener("Delete the study", DeleteDialog, { kind: "danger" })}
    </div>
    ${dialog}`;
}

/** @param {Study} study */
function planFacts(study) {
  const method = ({ name, ...options }) =>
    [
      name,
      ...Object.entries(options)
        .filter(([, value]) => value !== null)
        .map(([key, value]) => `${key} = ${format.value(value)}`),
    ].join(", ");
  const constraints = study.constraints.map((text) => html`<div><code>${text}</code></div>`);
  return [
    ["Budget of trials", study.max_trials === null ? "no limit" : format.whole(study.max_trials)],
    ["A trial's cost", study.cost === "duration" ? "the time that it takes" : study.cost],
    ["Budget of cost", study.max_cost !== null && format.value(study.max_cost)],
    ["Strategy", method(study.strategy)],
    ["Noisy results", study.noisy ? "yes" : "no"],
    ["Catalogue", study.catalogue && format.count(study.catalogue_size, "point")],
    ["Constraints", constraints.length ? constraints : "none"],
    ["Early stopping", study.early_stopping ? method(study.early_stopping) : "never"],
    [
      "A silent trial expires after",
      study.lease_seconds && `${format.value(study.lease_seconds)} s`,
    ],
    ["Seed", study.seed],
  ];
}

function DeleteDialog({ onClose }) {
  const { path } = useStudy();
  async function remove() {
    await send("DELETE", path);
    toast("The study is deleted.");
    location.hash = "#/";
  }
  return html`
    <${Confirm} title="Delete this study?" verb="Delete" onConfirm=${remove} onClose=${onClose}>
      It can be restored from the list of studies, under “Show deleted studies”.
    <//>`;
}
