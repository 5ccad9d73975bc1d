// Several studies on one chart.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { loadStudy, useLoaded } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { describeGoal, goalsOf, studyLink, titleOf } from "../lib/study.js";
import { RemoteFigure } from "../study/figure.js";
import { BestSummary, describeCounts } from "../study/summary.js";
import { Card, Notice, Table } from "../ui/basics.js";
import { Field } from "../ui/fields.js";

const MOST = 12;

/** `name` lists their names or ids, with commas between. */
export function ComparePage({ name }) {
  document.title = "Comparison · Quantiler";
  const names = [...new Set(name.split(",").filter(Boolean))];
  const [view, setView] = useView("compare", { goal: "", log: false, byCost: false });
  async function load(last) {
    const all = [];
    for (const each of names.slice(0, MOST)) {
      const known = last?.[all.length];
      all.push(known?.absence ? known : await loadStudy(each, known));
    }
    return last?.every((entry, index) => entry === all[index]) ? last : all;
  }
  const [loaded] = useLoaded(load, [], { polls: true });
  if (!loaded) return null;
  const studies = loaded.filter(({ absence }) => !absence);
  const [first, ...others] = studies.map(({ id }) => id);
  const namesOf = (study) => goalsOf(study).map((goal) => goal.name);
  // Several goals can be chosen among only if every study has them.
  const shared = studies.length
    ? namesOf(studies[0]).filter((goal) => studies.every((study) => namesOf(study).includes(goal)))
    : [];
  const metric = shared.includes(view.goal) ? view.goal : shared[0];
  const areCosted = studies.every((study) => study.is_costed);
  const options = {
    studies: others,
    metric,
    log: view.log,
    x: areCosted && view.byCost ? "cost" : "trial",
  };
  const row = (study) => html`
    <tr>
      <td class="wrap"><a class="strong" href=${studyLink(study)}>${titleOf(study)}</a></td>
      <td class="wrap">${goalsOf(study).map((goal) => html`<div>${goal.name}, ${describeGoal(goal)}</div>`)}</td>
      <td>${describeCounts(study)}</td>
      <td><${BestSummary} study=${study} /></td>
    </tr>`;
  return html`
    <div class="stack">
      <h1>Comparison</h1>
      ${
        studies.length < names.length &&
        html`<${Notice} kind="warn">This shows ${studies.length} of ${format.count(names.length, "study", "studies")}: at most ${MOST}, and only those that exist and that you may read.<//>`
      }
      <${Card} title="Best observed so far" about="The best single result of each study, as it went on.">
        <div class="toolbar">
          ${shared.length > 1 && html`<${Field} label="Goal" options=${shared} value=${metric} onChange=${(goal) => setView({ goal })} />`}
          ${areCosted && html`<${Field} label="Against cost" type="checkbox" value=${view.byCost} onChange=${(byCost) => setView({ byCost })} />`}
          <${Field} label="Log scale" type="checkbox" value=${view.log} onChange=${(log) => setView({ log })} />
        </div>
        ${first && html`<${RemoteFigure} path="studies/${first}/figures/compare" options=${options} version=${loaded} />`}
      <//>
      <div class="card flush">
        <${Table} label="Compared studies" kind="loose studies" heads=${["Study", "Goal", "Progress", "Best so far"]}>${studies.map(row)}<//>
      </div>
    </div>`;
}
