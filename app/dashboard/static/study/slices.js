// A grid of small charts, one for each parameter.

import { Chart } from "../charts/plot.js";
import { sliceFigure } from "../charts/slice.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStudy } from "./context.js";

export function Slices({ study, sample, metric, names, bands = [] }) {
  const { log, openTrial } = useStudy();
  function slice(name) {
    const band = bands.find((each) => each.name === name);
    const anchor =
      band && `${format.setting(band.at[name], study.parameters[name])} in trial ${band.trial}`;
    return html`
      <figure key=${name}>
        <figcaption><strong>${name}</strong><span class="muted">${anchor}</span></figcaption>
        <${Chart} label="${metric.name} against ${name}" height=${250} figure=${sliceFigure}
          of=${{ study, sample, name, metric, log, band }} onTrial=${openTrial} />
      </figure>`;
  }
  return html`<div class="slices">${names.map(slice)}</div>`;
}

/** Says so if the charts show only some of the trials. @param {Sample} sample */
export const thinningNote = (sample) =>
  sample.trials.length < sample.total
    ? `Showing ${format.whole(sample.trials.length)} of ${format.whole(sample.total)} trials: the best, the latest and an even spread of the rest.`
    : "";

/** `keys` are meanings, by their class in the style sheet. */
export const Legend = ({ keys }) => html`
  <ul class="legend">
    ${Object.entries(keys).map(([kind, text]) => text && html`<li><span class="key ${kind}" aria-hidden="true" />${text}</li>`)}
  </ul>`;
