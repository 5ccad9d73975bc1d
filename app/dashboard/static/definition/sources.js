// The earlier studies that a study learns from.

import { get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { Field, useFields } from "../ui/fields.js";

const OFFERED = 100;

const namesIn = (text) => text.split(/[\s,;]+/).filter(Boolean);

export const sourceFields = ({ learn_from = [] }) => ({ learn_from: learn_from.join("\n") });

/** @param {import("../lib/reader.js").Reader} form */
export function readSources(form) {
  const names = namesIn(form.text("learn_from"));
  return names.length ? { learn_from: names } : {};
}

/** `own` is the id of the study itself. */
export function SourceFields({ own }) {
  const { values, set } = useFields();
  const [page] = useLoaded(() => get("studies", { limit: OFFERED }), []);
  const chosen = namesIn(values.learn_from);
  const others = (page?.studies ?? [])
    .filter(({ id, name }) => id !== own && !chosen.includes(name ?? id))
    .map(({ id, name, counts }) => [name ?? id, `${name ?? id} (${counts.completed} completed)`]);
  return html`
    <div class="fields wide">
      <${Field} label="Earlier studies" name="learn_from" type="area" rows=${Math.max(chosen.length, 2)}
        hint="One name on each line. resnet-* stands for all whose names start so." />
      ${
        others.length > 0 &&
        html`<${Field} label="Add a recent study" value="" options=${[["", "Choose…"], ...others]}
        onChange=${(name) => set({ learn_from: [...chosen, name].join("\n") })} />`
      }
    </div>`;
}
