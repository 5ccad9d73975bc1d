// The server's advice about a sheet, with its options called what the form calls them.

import { inFormWords } from "../lib/refusals.js";

export const LABELS = {
  on_invalid: "Skip rows with problems",
  partial: "Accept rows that have only some results",
  overwrite: "Replace results that were entered before",
  allow_repeats: "Add rows even if they were imported before",
  add_choices: "Add the other rows as new choices",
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
const UNLABELLED = {
  values: "the fields below",
  columns: "the columns' menus",
  metrics: "the columns' menus",
  parameters: "the columns' menus",
};

function reworded(whole, setting, name) {
  const label = LABELS[setting] ?? LABELS[name];
  return label ? `“${label}”` : (UNLABELLED[name] ?? whole);
}

export const inSheetWords = (text) => inFormWords(text.replace(OPTION, reworded));
