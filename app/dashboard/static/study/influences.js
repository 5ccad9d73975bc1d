// What shapes the model: each parameter's share, and the weight of each earlier study.

import { get } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { inFormWords } from "../lib/refusals.js";
import { Card, Empty, Notice, Shares } from "../ui/basics.js";
import { useStudy } from "./context.js";
import { whyNoModel } from "./health.js";
import { studyLink, titleOf } from "./standing.js";

const SHARES_SHOWN = 12;

export function ImportanceCard({ findings }) {
  const { study, metric } = useStudy();
  const all = findings?.importance ?? [];
  const rest = all.slice(SHARES_SHOWN);
  const others = {
    name: `${rest.length} others`,
    share: rest.reduce((sum, { share }) => sum + share, 0),
  };
  const shares = [...all.slice(0, SHARES_SHOWN), ...(rest.length ? [others] : [])];
  return html`
    <${Card} title="What matters" about="Each parameter's share in how ${format.shorten(metric.name, 40)} varies, by the model.">
      ${!findings && html`<${Empty}>${whyNoModel(study)}<//>`}
      ${findings?.caveats.length > 0 && html`<${Notice} kind="warn">${findings.caveats.map(inFormWords).join(" ")}<//>`}
      ${
        all.some(({ share }) => share > 0) &&
        html`<${Shares} label="Parameter importance" shares=${shares.map((each) => ({ ...each, text: format.percent(each.share) }))} />`
      }
    <//>`;
}

export function SourcesCard() {
  const { study, path } = useStudy();
  const [found] = useLoaded(
    () => get(`${path}/sources`, { wait: 0 }),
    [study.model.fitted_at, study.learn_from.join()],
  );
  const byWeight = found?.sources.toSorted((a, b) => b.weight - a.weight);
  const shares = byWeight?.map((source) => ({
    name: html`
      <a href=${studyLink(source)}>${titleOf(source)}</a>
      <br /><small class="muted">${format.count(source.trials, "trial")}; shares ${format.shorten(source.parameters.join(", "), 80)}</small>`,
    share: source.weight ?? 0,
    text: source.weight === null ? "–" : format.percent(source.weight),
  }));
  return html`
    <${Card} title="Learning from" about="How far this study's own results bear out each earlier one. One that misleads fades.">
      ${shares?.length === 0 && html`<${Empty}>No study that you may read matches ${study.learn_from.join(", ")}.<//>`}
      ${shares?.length > 0 && html`<${Shares} label="Weights of earlier studies" shares=${shares} />`}
    <//>`;
}
