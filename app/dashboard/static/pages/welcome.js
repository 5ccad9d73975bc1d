// What a server with no studies shows.

import { html } from "../lib/html.js";
import { may, session } from "../lib/session.js";
import { Empty } from "../ui/basics.js";

const STEPS = {
  Describe: "Say what you can vary and what you measure, or upload a sheet of past experiments.",
  Ask: "Quantiler suggests what to try next, one trial or a whole plate at a time.",
  Report: "Enter the results. The model learns from each, and the next suggestions get better.",
};

export function Welcome() {
  if (!may("write")) return html`<${Empty}>There is no study that this token may see.<//>`;
  const { prefix, token_name: hasToken } = session.value;
  const definition = `{"name": "${prefix}first-study", "direction": "minimize",
       "parameters": {"x": {"type": "float", "low": -5, "high": 5}}}`;
  const command = [
    `curl ${new URL("studies", location.href)} -H 'Content-Type: application/json'`,
    ...(hasToken ? ['-H "Authorization: Bearer $QUANTILER_TOKEN"'] : []),
    `-d '${definition}'`,
  ].join(" \\\n  ");
  return html`
    <section class="card welcome">
      <h2>No studies yet</h2>
      <ol class="steps">
        ${Object.entries(STEPS).map(([name, text]) => html`<li><strong>${name}</strong><p class="muted">${text}</p></li>`)}
      </ol>
      <p><a class="button primary" href="#/new">Create your first study</a></p>
      <p class="muted">Or make one from a program; the <a href="docs">API reference</a> has the rest.</p>
      <pre tabindex="0">${command}</pre>
    </section>`;
}
