// Numbers and lists as people type and paste them. What could be read in two ways is refused.

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const THOUSANDS_OR_DECIMALS = /^[-+]?[1-9]\d{0,2},\d{3}$/;
// A spreadsheet quotes a cell that holds a tab, a line break or a quote.
const CELL = /(?:"((?:[^"]|"")*)"|([^\t\r\n]*))(\t|\r\n|\r|\n)/gy;

const plainly = (text) => text.trim().replaceAll("−", "-");

export const isNumber = (text) => NUMBER.test(plainly(text));

/** `undefined` for an empty text. */
export function parseNumber(given) {
  const text = plainly(given);
  if (text === "") return undefined;
  if (THOUSANDS_OR_DECIMALS.test(text)) {
    throw new Error(`Write “${text}” as ${text.replace(",", "")} or as ${text.replace(",", ".")}.`);
  }
  const number = Number(text.replace(",", "."));
  if (!NUMBER.test(text) || !Number.isFinite(number)) {
    const advice = /^[-+]?\d/.test(text)
      ? " Give one number, without units or signs such as %."
      : "";
    throw new Error(`“${text}” is not a number.${advice}`);
  }
  return number;
}

const filled = (texts) => texts.map((text) => text.trim()).filter(Boolean);

/** @returns {string[]} */
export const lines = (text) => filled(text.split(/[\r\n]/));

/** One on each line, or all on one. A comma parts them only before a space: 1,4-dioxane is one. */
export function items(text) {
  const found = lines(text);
  const isOneList = found.length === 1 && !/^".*"$/.test(found[0]);
  return isOneList ? filled(found[0].split(/[\t;]|,(?:\s|$)/)) : found;
}

/** Cells copied from a spreadsheet. Empty lines count, so that rows stay in step. */
export function pastedRows(text) {
  /** @type {string[][]} */
  const rows = [[]];
  for (const [, quoted, bare, end] of (/[\r\n]$/.test(text) ? text : `${text}\n`).matchAll(CELL)) {
    rows[rows.length - 1].push((quoted?.replaceAll('""', '"') ?? bare).trim());
    if (end !== "\t") rows.push([]);
  }
  return rows.slice(0, -1);
}
