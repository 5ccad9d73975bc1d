// The server's advice about a sheet, with its options called what the form calls them.

import { inFormWords } from "../lib/refusals.js";

export const LABELS = {
  on_invalid: "Skip rows with problems",
  partial: "Accept rows that have only some results",
  overwrite: "Replace results that were entered before",
  allow_repeats: "Add rows even if they were imported before",
  add_choices: "Add the other rows as new choices",
  blank: "New rows without a result",
  decimal: "Decimal mark",
  percent: "Read 62% as",
  encoding: "Text encoding",
  key: "Column of names",
};
// An option is named as `partial=true`, or after one of a few words. Quotes hold the user's text.
const OPTION = /(?<!\w)'[^']*'|\b(give )?(\w+)=\w+|\b(give|in|with) (\w+)\b/g;
const BELOW = ["values", "columns", "metrics", "parameters"];

function reworded(whole, verb, flag, lead, name = flag) {
  if (BELOW.includes(name)) return `${lead === "give" ? "use" : lead} the fields below`;
  if (!Object.hasOwn(LABELS, name)) return whole;
  return [verb ? "choose" : lead === "give" ? "set" : lead, `“${LABELS[name]}”`]
    .filter(Boolean)
    .join(" ");
}

export const inSheetWords = (text) => inFormWords(text.replace(OPTION, reworded));
