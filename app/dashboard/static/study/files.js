// Files in and out.

import { Import } from "../files/import.js";
import { html } from "../lib/html.js";
import { address } from "../lib/request.js";
import { may } from "../lib/session.js";
import { Card, Note } from "../ui/basics.js";
import { useStudy } from "./context.js";

const EXPORTS = [
  { label: "Excel", about: "All trials, one on each row.", format: "xlsx" },
  { label: "CSV", about: "The same, for any program.", format: "csv" },
  {
    label: "CSV with decimal commas",
    about: "With semicolons, for spreadsheets that write 0,5.",
    format: "csv",
    decimal: ",",
  },
  {
    label: "Backup",
    about: "The whole study as JSON. “New study” restores it, on any server.",
    format: "json",
  },
];

export const ExportLink = ({ children, kind, ...query }) =>
  html`<a class=${kind} href=${address(`${useStudy().path}/export`, query)} download="">${children}</a>`;

export const FilesTab = () => html`
  ${
    may("write") &&
    html`
    <${Card} title="Import" about="Past experiments, or a sheet of running trials that you have filled in. You see a preview first.">
      <${Import} into="trials" label="Sheet to import" hint="CSV or Excel, with one experiment on each row." />
    <//>`
  }
  <${Card} title="Export">
    <div class="fields downloads">
      ${EXPORTS.map(
        ({ label, about, ...query }) =>
          html`<div class="field"><${ExportLink} kind="button" ...${query}>${label}<//><${Note}>${about}<//></div>`,
      )}
    </div>
  <//>`;
