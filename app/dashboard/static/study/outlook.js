// Whether going on is worth it, in plain words.

import { get } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { goalsOf } from "../lib/metrics.js";
import { explain } from "../lib/refusals.js";
import { useView } from "../lib/store.js";
import { Card, Notice } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { useStudy } from "./context.js";
import { whyNoModel } from "./health.js";

const HORIZONS = [5, 10, 20, 50, 100].map((count) => [count, `${count} more trials`]);

/** `hasModel` is null until that is known. */
export function OutlookCard({ hasModel }) {
  const { study, path } = useStudy();
  const [{ trials }, setView] = useView(`${study.id} outlook`, { trials: 20 });
  const [outlook] = useLoaded(async () => {
    if (!hasModel) return null;
    return get(`${path}/outlook`, { trials, wait: 0 }).catch((error) => {
      if (error.status !== 409 && error.status !== 422) throw error;
      return { refusal: explain(error) };
    });
  }, [hasModel, trials, study.model.fitted_at]);
  const absence = outlook?.refusal ?? (hasModel === false && whyNoModel(study));
  return html`
    <${Card} title="Is it worth going on?">
      ${
        absence
          ? html`<p class="muted">${absence}</p>`
          : outlook &&
            html`
            <${Verdict} ...${outlook} />
            <div class="toolbar">
              <${Field} label="Looking ahead" options=${HORIZONS} value=${trials} onChange=${(to) => setView({ trials: Number(to) })} />
            </div>`
      }
    <//>`;
}

function Verdict({
  trials,
  p_improve: chance,
  gain: [low, median, high],
  min_gain: least,
  advice,
}) {
  const goals = goalsOf(useStudy().study);
  const amount = (gain) =>
    format.estimate(goals.length > 1 ? 100 * gain : gain, [0, high]) +
    (goals.length > 1 ? "%" : "");
  const subject = goals.length > 1 ? "widen the Pareto front" : `improve ${goals[0].name}`;
  const odds = chance < 0.01 ? "under 1%" : chance > 0.99 ? "over 99%" : format.percent(chance);
  const size =
    high > 0
      ? `A typical gain is ${amount(median)}, and in 8 cases of 10 it lies between ${amount(low)} and ${amount(high)}.`
      : "The model expects no gain.";
  const isOver = advice === "stop";
  return html`
    <${Notice} kind=${isOver ? "info" : "good"} title=${isOver ? "Probably not" : "Yes"}>
      The chance that ${trials} more trials ${subject}${least > 0 && ` by ${amount(least)} or more`} is <strong>${odds}</strong>. ${size}
    <//>`;
}
