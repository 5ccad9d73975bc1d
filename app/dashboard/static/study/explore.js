// The results themselves, with no model: parallel coordinates and slices.

import { parallelFigure } from "../charts/parallel.js";
import { Chart } from "../charts/plot.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { bestName } from "../lib/metrics.js";
import { useView } from "../lib/store.js";
import { Card, Note } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { OutcomeChooser, useParameterWindow } from "./choosers.js";
import { useReading, useStudy } from "./context.js";
import { Legend, Slices, thinningNote } from "./slices.js";

const SHARES = [0.05, 0.1, 0.25, 0.5].map((share) => [share, `Top ${format.percent(share)}`]);

export function ExploreTab() {
  const { study, log, openTrial } = useStudy();
  const { start, end, controls } = useParameterWindow("explore");
  const [{ share }, setView] = useView(`${study.id} highlight`, { share: 0.1 });
  const names = Object.keys(study.parameters).slice(start, end);
  const [shown] = useReading(async (read) => ({ sample: await read("sample"), names }), [start]);
  if (!shown) return null;
  const keys = {
    best: bestName(study),
    result: "Results, stronger the later",
    outside: "Outside the plan",
    breaks: "Breaks a limit",
    preview: "Preview or incomplete",
    stopped: "Stopped early",
  };
  return html`
    <${OutcomeChooser}>
      <${Field} label="Highlight" options=${SHARES} value=${share} onChange=${(to) => setView({ share: Number(to) })} />
    <//>
    ${controls}
    <${Card} title="Parallel coordinates" about="Each line is a trial. Where the top lines bunch together, that setting matters.">
      <${Chart} label="Parallel coordinates" height=${420} figure=${parallelFigure} of=${{ ...shown, log, share }} onTrial=${openTrial} />
    <//>
    <${Card} title="Slices" about="The result against each parameter, whatever the others were.">
      <${Legend} keys=${keys} /><${Slices} ...${shown} />
    <//>
    <${Note}>${thinningNote(shown.sample)}<//>`;
}
