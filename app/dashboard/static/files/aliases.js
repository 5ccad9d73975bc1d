// What cells that cannot be read stand for, such as "n.d." for 0.

import * as format from "../lib/format.js";
import { html, useRef } from "../lib/html.js";
import { Field, useFields } from "../ui/fields.js";

/** Edits the option `values`. A field stays, although filling it in makes its problem go away. */
export function AliasFields({ problems = [] }) {
  const { values: options, set } = useFields();
  const aliases = new Map(Object.entries(options.values ?? {}));
  const asked = useRef(new Map()).current;
  const ask = (column, value) => asked.set(JSON.stringify([column, value]), { column, value });
  for (const { column, value, mend } of problems)
    if (column && value && mend === "values") ask(column, value);
  for (const [column, given] of aliases) for (const value of Object.keys(given)) ask(column, value);

  const field = ({ column, value }) => {
    const given = new Map(Object.entries(aliases.get(column) ?? {}));
    function onChange(text) {
      if (text) given.set(value, text);
      else given.delete(value);
      set({ values: Object.fromEntries(aliases.set(column, Object.fromEntries(given))) });
    }
    const label = `Read “${format.shorten(value, 30)}” in ${format.shorten(column, 30)} as`;
    return html`<${Field} label=${label} value=${given.get(value) ?? ""} onChange=${onChange} />`;
  };
  return asked.size > 0 && html`<div class="fields">${[...asked.values()].map(field)}</div>`;
}
