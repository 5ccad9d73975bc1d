// Is it really better? The baseline, fresh runs of it and of a candidate, and their verdict.

import { may } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStudy } from "../lib/live.js";
import { goalsOf, metricNamed, studyLink } from "../lib/study.js";
import { Settings } from "../trials/cells.js";
import { ConfirmForm, queueConfirmation } from "../trials/confirm.js";
import { SettingFields } from "../trials/fields.js";
import { readPoint, settingFields } from "../trials/result.js";
import { Button, Card, Cell, Notice, Table, toast, useAction, Warnings } from "../ui/basics.js";
import { More } from "../ui/fields.js";
import { DialogButton } from "../ui/form.js";
import { ChangeDialog, patchStudy } from "./changes.js";

const VERDICTS = {
  better: ["good", "Better"],
  worse: ["warn", "Worse"],
  unclear: ["info", "Unclear"],
  pending: ["info", "Pending"],
};

export function BaselineDialog({ onClose }) {
  const context = useStudy();
  const { study } = context;
  const action = useAction();
  const fields = ({ baseline }) => settingFields(study, baseline ?? Object.create(null));
  const patch = (form) => ({ baseline: readPoint(form, study, study.baseline ?? undefined) });
  async function remove() {
    await patchStudy(context, { baseline: null });
    toast("The baseline is removed.");
    onClose();
    await context.refresh();
  }
  return html`
    <${ChangeDialog} title="Baseline" ...${{ fields, patch, onClose }}>
      <p class="muted">The settings in use today. Unless a trial has them already, they are run next.</p>
      <${SettingFields} api="baseline" params=${study.baseline} />
      ${study.baseline && html`<div><${Button} class="link" onClick=${() => action.run(remove)}>Remove the baseline<//></div>`}
      ${action.failure}
    <//>`;
}

export function ConfirmationCard() {
  const { study } = useStudy();
  const { comparison } = study;
  const hasOneBest = goalsOf(study).length === 1 || study.best_count === 1;
  if (!comparison && !(may("write") && study.best_count)) return null;
  const verb = comparison ? "Confirm the best trial afresh" : "Confirm the best trial";
  const baseline =
    !study.baseline && html`<${DialogButton} label="Set a baseline" Opened=${BaselineDialog} />`;
  const start = html`
    ${hasOneBest ? html`<${ConfirmForm} verb=${verb} />` : html`<p class="muted">To confirm a trial of the front, click its number.</p>`}
    <div>${baseline}</div>`;
  const about = study.baseline
    ? "The best trial may have been lucky. Fresh runs of it and of the baseline, in pairs and in random order, settle that."
    : "The best trial may have been lucky. Fresh runs show its true average, and with a baseline, whether it beats the settings in use today.";
  return html`
    <${Card} title="Is it really better?" about=${!comparison && about}>
      ${comparison && html`<${Comparison} ...${comparison} />`}
      ${may("write") && (comparison ? html`<${More} title="Start another confirmation">${start}<//>` : start)}
    <//>`;
}

function Comparison({ verdict, summary, warnings, pending, more_pairs: more, ...comparison }) {
  const { baseline, candidate, metrics, level } = comparison;
  const context = useStudy();
  const { study } = context;
  const action = useAction();
  const [kind, title] = VERDICTS[verdict];
  const extend = () =>
    action.run(() => queueConfirmation(context, { repeats: more, extend: true }));
  function row([name, each]) {
    const metric = metricNamed(study, name);
    const shown = (value) =>
      value === null ? "–" : format.estimateOf(metric, value, each.interval);
    const cells = baseline ? [each.baseline, each.candidate, each.difference] : [each.candidate];
    return html`
      <tr>
        <${Cell} value=${name} />
        ${cells.map((value) => html`<td>${shown(value)}</td>`)}
        <td>${each.interval ? format.rangeOf(metric, each.interval) : "–"}</td>
        <td>${[baseline && metric?.goal && each.verdict, each.feasible === false && "breaks a limit"].filter(Boolean).join(", ")}</td>
      </tr>`;
  }
  const heads = baseline ? ["Baseline", "Candidate", "Difference"] : ["Average"];
  const side = (label, { params, runs, failed }) => html`
    <section>
      <h3>${label}: ${format.count(runs, "run")}${failed > 0 && `, ${failed} failed`}</h3>
      <${Settings} params=${params} />
    </section>`;
  return html`
    <${Notice} kind=${kind} title=${baseline && !summary.startsWith(title) && title}>
      ${format.sentence(summary)}
      ${pending > 0 && may("write") && html` <a href=${studyLink(study, "run")}>Run the trials</a>, or let your program ask for them.`}
    <//>
    <${Warnings} texts=${warnings} />
    ${
      !pending &&
      html`<${Table} label="Comparison" kind="loose" heads=${["Result", ...heads, `${+(100 * level).toFixed(1)}% interval`, "Verdict"]}>${Object.entries(metrics).map(row)}<//>`
    }
    ${side("Candidate", candidate)}${baseline && side("Baseline", baseline)}
    ${more > 0 && may("write") && html`<div><${Button} class="primary" onClick=${extend}>Queue ${format.count(more, "more pair")}<//></div>`}
    ${action.failure}`;
}
