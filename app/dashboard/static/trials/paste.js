// Where the cells of a paste belong in the grid. What is in doubt is refused whole.

import * as format from "../lib/format.js";
import { isNumber } from "../lib/parse.js";

const NUMBER_HEADS = ["trial", "quantiler_trial"];

/**
 * `columns` have a `field` and a `label`; the last is the note. `numbers` are the grid's trials,
 * and `at` is the row and the column of the cursor.
 * @param {string[][]} pasted
 * @returns {[number, Record<string, string>][]} each trial's number, and its new texts
 */
export function placePaste(pasted, columns, numbers, at) {
  const named = (head) => columns.find(({ label }) => label.toLowerCase() === head.toLowerCase());
  const heads = pasted[0].some((head) => named(head) && !isNumber(head)) ? pasted[0] : null;
  const rows = pasted.slice(heads ? 1 : 0);
  const fields = heads ? heads.map(named) : byPosition(rows, columns.slice(at.column));
  const keyColumn = heads?.findIndex((head) => NUMBER_HEADS.includes(head.toLowerCase())) ?? -1;
  const room = numbers.length - at.row;
  if (keyColumn < 0 && rows.length > room)
    refuse(
      `you copied ${format.count(rows.length, "row")}, but from here there is room for ${room}.`,
    );
  return rows.flatMap((cells, down) => {
    if (!cells.some(Boolean)) return [];
    const number = keyColumn < 0 ? numbers[at.row + down] : Number(cells[keyColumn] || Number.NaN);
    if (!numbers.includes(number)) refuse(`trial “${cells[keyColumn]}” is not in this grid.`);
    const texts = fields.flatMap((column, across) =>
      column ? [[column.field, cells[across] ?? ""]] : [],
    );
    return [[number, Object.fromEntries(texts)]];
  });
}

/** Numbers that would spill into the notes are a sign that the columns are not those of the grid. */
function byPosition(rows, columns) {
  const width = Math.max(...rows.map((cells) => cells.findLastIndex(Boolean) + 1));
  const spills = width > 1 && rows.some((cells) => isNumber(cells[columns.length - 1] ?? ""));
  if (width > columns.length || spills) {
    const room = columns.slice(0, -1).map(({ label }) => label);
    refuse(
      `you copied ${format.count(width, "column")}, but from here there is room for ${format.list([...room, "a note in words"])}. Copy the headings too, and each column finds its place.`,
    );
  }
  return columns.slice(0, width);
}

/** @returns {never} */
function refuse(reason) {
  throw new Error(`Nothing was pasted: ${reason}`);
}
