// Tables, whose headings and first column stay in view, and the way through their pages.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { Button } from "./basics.js";

const WIDEST_NUMBER_PX = 200;

/** `heads` are texts or `th` elements, and the children are the rows. */
export const Table = ({ label, heads, kind = "", children, ...body }) => html`
  <div class="scroller ${kind}" tabindex="0" role="region" aria-label=${label} onScroll=${coverCutColumn}>
    <table>
      <thead>
        <tr>${heads.map((head) => (head.type === "th" ? head : html`<th title=${head}>${head}</th>`))}</tr>
      </thead>
      <tbody ...${body}>${children}</tbody>
    </table>
  </div>`;

/** A column that slides under the first is covered at once, as 24.702 must not read as 4.702. */
function coverCutColumn({ currentTarget: scroller }) {
  const [pinned, ...others] = [...scroller.querySelectorAll("thead th")].map((head) =>
    head.getBoundingClientRect(),
  );
  const cut = others.findLast(({ left }) => left < pinned.right - 1);
  const end = cut ? Math.min(cut.right, cut.left + WIDEST_NUMBER_PX) : 0;
  scroller.style.setProperty("--cover", `${Math.max(end - pinned.right, 0)}px`);
}

/** `shown` is the value in words, where it is not the plain `format.value`. */
export const Cell = ({ value, shown = format.value(value), mark, ...attributes }) => html`
  <td class="${typeof value === "string" ? "text" : "number"} ${mark ? "marked" : ""}"
    title=${mark || (value === undefined ? undefined : String(value))} ...${attributes}>${shown}</td>`;

/** `cursors` are those of the pages up to this one, and `next` is that of the next. */
export function Pager({ cursors, next, onChange }) {
  if (!cursors.length && !next) return null;
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  return html`
    <nav class="row" aria-label="Pages">
      <${Button} aria-disabled=${!cursors.length} onClick=${() => onChange(cursors.slice(0, -1))}>Previous<//>
      <span class="muted">Page ${cursors.length + 1}</span>
      <${Button} aria-disabled=${!next}
        onClick=${() => next && next !== cursors.at(-1) && onChange([...cursors, next])}>Next<//>
    </nav>`;
}
