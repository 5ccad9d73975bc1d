// Controls that choose what the charts show.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useView } from "../lib/store.js";
import { Button } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { useStudy } from "./context.js";

const PARAMETERS_SHOWN = 12;

export function MetricMenu({ label, value, onChange }) {
  const options = useStudy().study.outcomes.map(({ name }) => [name, format.shorten(name, 40)]);
  return html`<${Field} ...${{ label, options, value, onChange }} />`;
}

/** The metric and its scale, which all tabs of a study share. */
export function OutcomeChooser({ children }) {
  const { study, metric, log, setView } = useStudy();
  return html`
    <div class="toolbar">
      ${
        study.outcomes.length > 1 &&
        html`<${MetricMenu} label="Result" value=${metric.name} onChange=${(name) => setView({ metric: name })} />`
      }
      ${children}
      <${Field} label="Log scale" type="checkbox" value=${log} onChange=${(to) => setView({ log: to })} />
    </div>`;
}

/** Steps through the parameters of a study that has too many to draw at once. */
export function useParameterWindow(tab) {
  const { study } = useStudy();
  const [{ start }, setView] = useView(`${study.id} ${tab}`, { start: 0 });
  const total = Object.keys(study.parameters).length;
  const end = Math.min(start + PARAMETERS_SHOWN, total);
  const controls =
    total > PARAMETERS_SHOWN &&
    html`
      <nav class="row" aria-label="Parameters">
        <${Button} aria-disabled=${start === 0} onClick=${() => setView({ start: Math.max(start - PARAMETERS_SHOWN, 0) })}>Previous<//>
        <span class="muted">Parameters ${start + 1} to ${end} of ${total}</span>
        <${Button} aria-disabled=${end === total} onClick=${() => end < total && setView({ start: end })}>Next<//>
      </nav>`;
  return { start, end, controls };
}
