// What an import would do.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStudy } from "../study/context.js";
import { Badge, Note, Notice } from "../ui/basics.js";
import { Cell, Table } from "../ui/table.js";

export function ImportPreview({ report }) {
  const { study } = useStudy();
  const names = Object.keys(study.parameters);
  const metrics = study.outcomes.map(({ name }) => name);
  const cells = (keys, record) => keys.map((key) => html`<${Cell} value=${record[key]} />`);
  const trial = ({ row, action, number, state, params, metrics: results }) => html`
    <tr>
      <td>${row}</td><td>${action === "add" ? "new" : number}</td><td><${Badge} kind=${state} /></td>
      ${cells(names, params)}${cells(metrics, results)}
    </tr>`;
  const [heads, rows] = report.points?.length
    ? [names, report.points.map((point) => html`<tr>${cells(names, point)}</tr>`)]
    : [["Row", "Trial", "State", ...names, ...metrics], report.preview.map(trial)];
  return html`
    <${Notice} kind=${report.imported ? "good" : "info"}>${outcome(report)}<//>
    ${rows.length > 0 && html`<${Table} label="Preview" kind="short" heads=${heads}>${rows}<//>`}
    <${Note}>${rows.length < report.imported && `These are the first ${rows.length}.`}<//>`;
}

function outcome(report) {
  const counts = [
    [report.added, "to add"],
    [report.updated, "to complete or change"],
    [report.partial, "still waiting for some results"],
    [report.unchanged, "already in the study"],
    [report.without_result, "left out for lack of a result"],
    [report.skipped, "skipped as unreadable"],
  ]
    .filter(([count]) => count)
    .map(([count, fate]) => `${format.count(count, "row")} ${fate}`);
  const verdict = report.imported ? "Preview" : "Nothing to import";
  return `${verdict}: ${counts.join(", ") || "the file has no rows"}.`;
}
