// Running a study by hand: ask for a batch, do the experiments, enter the results.

import { postOnce } from "../lib/api.js";
import { useEdits } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { compact } from "../lib/reader.js";
import { FixedFields, readFixed, readShared } from "../trials/fixed.js";
import { Grid } from "../trials/grid.js";
import { OwnTrialDialog } from "../trials/own.js";
import { editedTrials, editsOf } from "../trials/result.js";
import { Button, Card, Notice, toast } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { Form } from "../ui/form.js";
import { useReading, useStudy } from "./context.js";
import { ExportLink } from "./files.js";
import { isBudgetSpent, studyLink } from "./standing.js";

const LARGEST_BATCH = 1536;
const NUMBERS_AT_ONCE = 200;
// A person can spare a few seconds for a model that has seen the latest results.
const WAIT_SECONDS = 20;

export function BenchTab() {
  const { study } = useStudy();
  const [open, reload] = useReading((read) => openTrials(study, read));
  const [focus, setFocus] = useState(/** @type {{number: number} | null} */ (null));
  const onAsked = ({ number }) => reload().then(() => setFocus({ number }));
  return html`
    <${Card} title="1. Ask what to try" about="Ask for as many as you can run at once; they are chosen to differ from each other.">
      <${Obstacle} study=${study} />
      <${Asking} onAsked=${onAsked} />
    <//>
    <${Card} title="2. Enter the results"
      about="Type them, or paste from a spreadsheet. A row stays here until it has all its results, so late ones can follow.">
      ${open?.left_out > 0 && html`<${Notice} kind="info">${format.count(open?.left_out, "more trial")} will show once these are done.<//>`}
      ${open && html`<${Grid} loaded=${open.trials} reload=${reload} focus=${focus} />`}
      ${
        study.counts.running > 0 &&
        html`
        <p class="muted">
          To work in a spreadsheet, download the running trials as <${ExportLink} format="xlsx" state="running">Excel<//> or <${ExportLink} format="csv" state="running">CSV<//>, fill in the results, and <a href=${studyLink(study, "files")}>import the sheet</a>.
        </p>`
      }
    <//>`;
}

/** Those that wait for a result, and those with unsaved edits, whatever has become of them. */
async function openTrials(study, read) {
  const { trials, left_out } = await read("waiting");
  const fetched = new Set(trials.map(({ number }) => number));
  for (;;) {
    const number = editedTrials(study)
      .filter((each) => !fetched.has(each))
      .slice(0, NUMBERS_AT_ONCE);
    if (!number.length) return { trials: trials.sort((a, b) => a.number - b.number), left_out };
    for (const each of number) fetched.add(each);
    for (const trial of (await read("trials", { number })).trials) {
      const edits = editsOf(study, trial);
      if (edits.isDirty) trials.push(trial);
      else edits.discard();
    }
  }
}

function Obstacle({ study }) {
  const say = (...text) => html`<${Notice} kind="info">${text}<//>`;
  if (study.state !== "active")
    return say(
      `The study is ${study.state}. Results can be entered, but no new trial is handed out.`,
    );
  if (isBudgetSpent(study))
    return say(
      "The budget is used. ",
      html`<a href=${studyLink(study, "settings")}>Raise it in the settings</a>.`,
    );
  if (study.catalogue && !study.catalogue_size)
    return say(
      "The catalogue is empty. ",
      html`<a href=${studyLink(study, "catalogue")}>Upload it</a> first.`,
    );
  return null;
}

function Asking({ onAsked }) {
  const { study, path, refresh } = useStudy();
  const edits = useEdits(`${study.id} ask`, { count: "8" });
  const [isAdding, setAdding] = useState(false);

  function read(form) {
    const count = form.number("count", { required: true, whole: true, above: 0 });
    if (count > LARGEST_BATCH)
      form.fault("count", `At most ${format.whole(LARGEST_BATCH)} at once.`);
    const [fixed, same] = [readFixed(form, study), readShared(form, study)];
    return compact({
      count,
      fixed,
      same,
      max_repeats: form.number("max_repeats", { whole: true, above: 0 }),
    });
  }
  async function ask(request) {
    const { trials } = await postOnce(`${path}/suggestions`, { ...request, wait: WAIT_SECONDS });
    const shortfall =
      trials.length < request.count ? ["The budget or the untried points allow no more."] : [];
    toast(`${format.count(trials.length, "new trial")} to run.`, shortfall);
    await Promise.all([refresh(), onAsked(trials[0])]);
  }
  const own = html`<${Button} onClick=${() => setAdding(true)}>Add a trial of your own<//>`;
  return html`
    <${Form} keeps edits=${edits} read=${read} save=${ask} verb="Suggest trials" buttons=${own}>
      <div class="fields">
        <${Field} label="How many" name="count" inputmode="numeric" />
        ${study.noisy && !study.is_bandit && html`<${Field} label="Repeats of one point" name="max_repeats" inputmode="numeric" placeholder="at most 2" />`}
      </div>
      <${FixedFields} mayShare />
    <//>
    ${isAdding && html`<${OwnTrialDialog} onClose=${() => setAdding(false)} />`}`;
}
