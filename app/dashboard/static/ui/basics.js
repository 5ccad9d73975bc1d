// Small parts that every page uses.

import { html } from "../lib/html.js";
import { Store } from "../lib/store.js";

const SIGNS = { good: "✓", info: "i", warn: "!", bad: "✕" };
const TOAST_MS = 5000;

export const Card = ({ title, about, children }) => html`
  <section class="card" aria-label=${title}>
    <header><h2>${title}</h2>${about && html`<p class="muted">${about}</p>`}</header>
    ${children}
  </section>`;

/** The sign repeats what the colour says. */
export const Notice = ({ kind, title, children }) => html`
  <div class="notice ${kind}" role=${kind === "bad" ? "alert" : undefined}>
    <span class="sign" aria-hidden="true">${SIGNS[kind]}</span>
    <div>${title && html`<strong>${title}. </strong>`}${children}</div>
  </div>`;

export const Badge = ({ kind, title, children }) =>
  html`<span class="badge ${kind}" title=${title}>${children ?? kind}</span>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

export const Note = ({ children }) => children && html`<small class="muted">${children}</small>`;

export const Button = ({ children, ...attributes }) =>
  html`<button type="button" ...${attributes}>${children}</button>`;

/** Pairs of a name and a value; those without a value are left out. */
export const Facts = ({ pairs, kind = "" }) => html`
  <dl class="facts ${kind}">
    ${pairs
      .filter(([, value]) => (value ?? false) !== false)
      .map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

/** Shares from 0 to 1, as bars. Each has a `name`, a `share` and a `text` for it. */
export const Shares = ({ label, shares }) => html`
  <ul class="shares" aria-label=${label}>
    ${shares.map(
      ({ name, share, text }) => html`
        <li>
          <span>${name}</span><strong>${text}</strong>
          <progress value=${share} max="1" aria-hidden="true" />
        </li>`,
    )}
  </ul>`;

const latest = new Store({ text: "", warnings: /** @type {string[]} */ ([]) });

/** Good news fades. News with warnings stays until it is closed. */
export function toast(text, warnings = []) {
  const news = { text, warnings };
  latest.set(news);
  if (text && !warnings.length) setTimeout(() => latest.value === news && toast(""), TOAST_MS);
}

export function Toast() {
  const { text, warnings } = latest.use();
  return html`
    <div id="toasts" role="status">
      ${
        text &&
        html`
        <${Notice} kind=${warnings.length ? "warn" : "good"}>
          ${text}${warnings.slice(0, 5).map((warning) => html`<div>${warning}</div>`)}
          ${warnings.length > 0 && html`<${Button} class="link" onClick=${() => toast("")}>Close<//>`}
        <//>`
      }
    </div>`;
}
