// How a sheet is to be read: the options that every upload shares, and its answer in a dry run.

import { send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { Notice } from "../ui/basics.js";
import { Field, Fields, useFields } from "../ui/fields.js";
import { Cell, Table } from "../ui/table.js";
import { inSheetWords, LABELS } from "./words.js";

export const SHEET_TYPES = ".csv,.tsv,.txt,.xlsx";

const DETECT = ["", "Detect"];
const DECIMALS = [DETECT, [".", "Point: 0.5"], [",", "Comma: 0,5"]];
const PERCENTS = [DETECT, ...["points", "fraction"].map((x) => [x, LABELS[`percent=${x}`]])];
const ENCODINGS = [
  DETECT,
  ["utf-8", "Unicode (UTF-8)"],
  ["cp1252", "Western European"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"],
  ["cp1254", "Turkish"],
  ["cp1257", "Baltic"],
  ["gb18030", "Chinese, simplified"],
  ["cp950", "Chinese, traditional"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
];
const PROBLEMS_SHOWN = 100;

/** The options as a query, in which a record or a list is JSON. */
export const asQuery = (options) =>
  Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      name,
      typeof value === "object" && value ? JSON.stringify(value) : value || null,
    ]),
  );

/** What the server makes of the file. A refusal is an answer too, with its words in `refusal`. */
export function useTrialRun(path, file, query) {
  const asked = JSON.stringify(query);
  const [last] = useLoaded(async () => {
    const answer = await send("POST", path, { file, query }).catch((error) => {
      if (!error.status || error.status >= 500) throw error;
      return { ...error.problem, refusal: inSheetWords(error.message) };
    });
    return { answer, file, asked };
  }, [file, asked]);
  return { answer: last?.answer, isCurrent: last?.file === file && last?.asked === asked };
}

/** The fields inside edit these options. */
export function Options({ options, onChange, children }) {
  const set = (changes) => onChange({ ...options, ...changes });
  const scope = { values: options, set, unmark() {}, messages: {}, path: "", api: "" };
  return html`<${Fields.Provider} value=${scope}>${children}<//>`;
}

/** `found` is the server's last answer. */
export function ReadingFields({ found: { sheets = [], sheet } }) {
  const names = [...new Set([...sheets, useFields().values.sheet])].filter(Boolean);
  return html`
    <div class="fields">
      ${names.length > 1 && html`<${Field} label=${LABELS.sheet} name="sheet" options=${[DETECT, ...names.map((x) => [x, x])]} />`}
      <${Field} label=${LABELS.header_row} name="header_row" type="number" min="1" placeholder="Detect" />
      <${Field} label=${LABELS.decimal} name="decimal" options=${DECIMALS} />
      <${Field} label=${LABELS.percent} name="percent" options=${PERCENTS} />
      ${!sheet && html`<${Field} label=${LABELS.encoding} name="encoding" options=${ENCODINGS} />`}
    </div>`;
}

/** What is wrong with the file, and what was guessed about it. */
export function Troubles({
  found: { refusal, problems = [], problem_count: count, warnings = [] },
}) {
  const cause = problems.length
    ? `The file has ${format.count(count ?? problems.length, "problem")}.`
    : refusal;
  const row = ({ row, column, value, cause }) => html`
    <tr>
      <td>${row}</td><${Cell} value=${column ?? ""} /><${Cell} value=${value ?? ""} />
      <td class="wrap">${inSheetWords(cause)}</td>
    </tr>`;
  return html`
    ${refusal && html`<${Notice} kind="bad">${cause} Mend the file and choose it again, or change the options below.<//>`}
    ${
      problems.length > 0 &&
      html`<${Table} label="Problems" kind="short" heads=${["Row", "Column", "Value", "Problem"]}>${problems.slice(0, PROBLEMS_SHOWN).map(row)}<//>`
    }
    ${
      warnings.length > 0 &&
      html`<${Notice} kind="warn"><div class="lines">${warnings.map((text) => html`<div>${inSheetWords(text)}</div>`)}</div><//>`
    }`;
}
