// What every upload shares: the options for reading a sheet, and the server's dry run.

import { send } from "../lib/api.js";
import { inFormWords } from "../lib/errors.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { Cell, Notice, Table } from "../ui/basics.js";
import { Field, useFields } from "../ui/fields.js";

export const OPTION_LABELS = {
  on_invalid: "Skip rows with problems",
  partial: "Accept rows that have only some results",
  overwrite: "Replace results that were entered before",
  allow_repeats: "Add rows even if they were imported before",
  unusual_scale: "Accept results that are on another scale than the rest",
  add_choices: "Add the other rows as new choices",
  replace: "Forget the descriptors that are there",
  blank: "New rows without a result",
  sheet: "Sheet",
  header_row: "Row of the headings",
  decimal: "Decimal mark",
  percent: "Percentages",
  "percent=points": "62% is 62",
  "percent=fraction": "62% is 0.62",
  encoding: "Text encoding",
  key: "Column of names",
};
// The server names an option in backticks. What stands in quotes is the user's own text.
const OPTION = /(?<!\w)'[^']*'|`((\w+)(?:=[^`]*)?)`/g;
const CONTROLS = {
  values: "the fields below",
  columns: "the columns' menus",
  roles: "the columns' menus",
  metrics: "the columns' menus",
  parameters: "the columns' menus",
};
const ALWAYS_OFFERED = ["sheet", "header_row", "decimal", "percent", "encoding", "values"];

/** Calls the server's options by their labels, and drops advice about those that the form lacks. */
function inSheetWords(text, offered) {
  const isOffered = ([, , name]) => !name || [...ALWAYS_OFFERED, ...offered].includes(name);
  const label = (whole, setting, name) => {
    const found = OPTION_LABELS[setting] ?? OPTION_LABELS[name];
    return found ? `“${found}”` : (CONTROLS[name] ?? setting ?? whole);
  };
  const clauses = text
    .split(/(?<=\.) (?=[A-Z])|(?=; |, or )/)
    .filter((clause, at) => at === 0 || [...clause.matchAll(OPTION)].every(isOffered));
  const joined = clauses.reduce((start, clause) =>
    /^[;,]/.test(clause)
      ? start.replace(/\.$/, "") + clause
      : `${start.replace(/[^.?!]$/, "$&.")} ${clause}`,
  );
  return inFormWords(
    joined
      .replace(OPTION, label)
      .replace(
        "rename it to quantiler_block",
        "choose “Use as the block” in its menu when importing",
      ),
  );
}

export const SHEET_TYPES = ".csv,.tsv,.txt,.xlsx";

const DETECT = ["", "Detect"];
const DECIMALS = [DETECT, [".", "Point: 0.5"], [",", "Comma: 0,5"]];
const PERCENTS = [DETECT, ...["points", "fraction"].map((x) => [x, OPTION_LABELS[`percent=${x}`]])];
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

/** The options as a query, in which a record or a list is JSON. An emptied alias is none. */
export function asQuery(options) {
  const { values } = options;
  const filled = (aliases) => Object.fromEntries(Object.entries(aliases).filter(([, to]) => to));
  const columns = Object.entries(values ?? {}).map(([column, aliases]) => [
    column,
    filled(aliases),
  ]);
  return Object.fromEntries(
    Object.entries({ ...options, values: values && Object.fromEntries(columns) }).map(
      ([name, value]) => [
        name,
        typeof value === "object" && value ? JSON.stringify(value) : value || null,
      ],
    ),
  );
}

/**
 * A hook: what the server makes of the file with these options, in the form's words. A refusal is
 * an answer too, with its cause in `error`. `offered` names the form's own options.
 * @param {string[]} offered
 */
export function useDryRun(path, file, options, offered) {
  const query = asQuery(options);
  const asked = JSON.stringify(query);
  const worded = (text) => inSheetWords(text, offered);
  const [last] = useLoaded(async () => {
    const found = await send("POST", path, { file, query }).catch((error) => {
      if (!error.status || error.status >= 500) throw error;
      return { ...error.problem, error: worded(error.message) };
    });
    const { problems = [], warnings = [], questions = [] } = found;
    const answer = {
      ...found,
      options,
      problems: problems.map((each) => ({ ...each, cause: worded(each.cause) })),
      warnings: warnings
        .filter((text) => !questions.some((each) => each.text === text))
        .map(worded),
      questions: questions.map((each) => ({ ...each, text: worded(each.text) })),
    };
    return { answer, file, asked };
  }, [file, asked]);
  return { answer: last?.answer, isCurrent: last?.file === file && last?.asked === asked };
}

/** `found` is the server's last answer. */
export function ReadingFields({ found: { sheets = [], sheet } }) {
  const names = [...new Set([...sheets, useFields().values.sheet])].filter(Boolean);
  return html`
    <div class="fields">
      ${names.length > 1 && html`<${Field} label=${OPTION_LABELS.sheet} name="sheet" options=${[DETECT, ...names]} />`}
      <${Field} label=${OPTION_LABELS.header_row} name="header_row" type="number" min="1" placeholder="Detect" />
      <${Field} label=${OPTION_LABELS.decimal} name="decimal" options=${DECIMALS} />
      <${Field} label=${OPTION_LABELS.percent} name="percent" options=${PERCENTS} />
      ${!sheet && html`<${Field} label=${OPTION_LABELS.encoding} name="encoding" options=${ENCODINGS} />`}
    </div>`;
}

/** What is wrong with the file, and what was guessed about it. */
export function FileProblems({ found: { error, problems, problem_count: count, warnings } }) {
  const cause = problems.length
    ? `The file has ${format.count(count ?? problems.length, "problem")}.`
    : error;
  const row = ({ row, column, value, cause }) => html`
    <tr>
      <td>${row}</td><${Cell} value=${column ?? ""} /><${Cell} value=${value ?? ""} />
      <td class="wrap">${cause}</td>
    </tr>`;
  return html`
    ${error && html`<${Notice} kind="bad">${cause} Correct the file and choose it again, or change the options below.<//>`}
    ${
      problems.length > 0 &&
      html`<${Table} label="Problems" kind="short" heads=${["Row", "Column", "Value", "Problem"]}>${problems.slice(0, PROBLEMS_SHOWN).map(row)}<//>`
    }
    ${
      warnings.length > 0 &&
      html`<${Notice} kind="warn"><div class="lines">${warnings.map((text) => html`<div>${text}</div>`)}</div><//>`
    }`;
}

/**
 * Edits the option `values`: what cells that cannot be read stand for, such as "n.d." for 0.
 * `found` is the server's last answer. A field stays, although filling it in ends its problem.
 */
export function AliasFields({ found, problems = found.problems }) {
  const { values: options, set } = useFields();
  const aliasesIn = ({ values = {} }, column) =>
    Object.hasOwn(values, column) ? values[column] : {};
  // A problem with what was typed as an alias belongs to that field, and gets none of its own.
  const isTyped = ({ column, value }) =>
    Object.values(aliasesIn(found.options, column)).some((to) => to.trim() === value);
  const unread = problems.filter(({ column, value, mend }) => column && value && mend === "values");
  const cells = [
    ...unread.filter((each) => !isTyped(each)).map(({ column, value }) => [column, value]),
    ...Object.entries(options.values ?? {}).flatMap(([column, aliases]) =>
      Object.keys(aliases).map((value) => [column, value]),
    ),
  ];
  // In an order that no answer changes, so that no field moves while it is typed in.
  const keys = [...new Set(cells.map((cell) => JSON.stringify(cell)))].sort(byText);

  function field(key) {
    const [column, value] = JSON.parse(key);
    const aliases = aliasesIn(options, column);
    const text = Object.hasOwn(aliases, value) ? aliases[value] : "";
    const onChange = (to) =>
      set({ values: { ...options.values, [column]: { ...aliases, [value]: to } } });
    const problem = unread.find((each) => each.column === column && each.value === text.trim());
    return html`
      <${Field} key=${key} label="Read “${format.shorten(value, 60)}” in ${format.shorten(column, 60)} as"
        value=${text} onChange=${onChange} hint=${problem && `“${problem.value}” cannot be read either.`} />`;
  }
  return keys.length > 0 && html`<div class="fields">${keys.map(field)}</div>`;
}

const byText = new Intl.Collator("en", { numeric: true }).compare;
