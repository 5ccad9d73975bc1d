// Reads a form's fields, and gathers what is wrong with each, so that all of it is shown at once.

import { parseNumber } from "./parse.js";

export class Reader {
  /**
   * `faults` and `doubts` hold a sentence for each field, by its path. A doubt can be overruled.
   * @param {Record<string, any>} values
   * @param {Record<string, string>} faults
   * @param {Record<string, string>} doubts
   */
  constructor(values, path = "", faults = {}, doubts = {}) {
    this.values = values;
    this.path = path;
    this.faults = faults;
    this.doubts = doubts;
  }

  fault(name, sentence) {
    this.faults[this.path + name] ??= sentence;
  }

  doubt(name, sentence) {
    this.doubts[this.path + name] ??= sentence;
  }

  /** @returns {string} */
  text(name, { required = false } = {}) {
    const text = (this.values[name] ?? "").trim();
    if (required && !text) this.fault(name, "Fill this in.");
    return text;
  }

  /** `undefined` if the field is empty or at fault. */
  number(name, { required = false, whole = false, above = -Infinity } = {}) {
    return this.parsed(name, () => {
      const number = parseNumber(this.values[name] ?? "");
      if (number === undefined) {
        if (required) throw new Error("Enter a number.");
      } else if (whole && !Number.isInteger(number)) throw new Error("Enter a whole number.");
      else if (number <= above) throw new Error(`Enter a number above ${above}.`);
      return number;
    });
  }

  /** What `parse` gives. What it throws is that field's fault. */
  parsed(name, parse) {
    try {
      return parse();
    } catch (error) {
      this.fault(name, error.message);
    }
  }

  /** For the record in that field. */
  within(name, values = this.values[name]) {
    return new Reader(values, `${this.path}${name}.`, this.faults, this.doubts);
  }

  /** @returns {Reader[]} one for each row of a list */
  rows(name) {
    return this.values[name].map((row, index) => this.within(`${name}.${index}`, row));
  }

  /** The rows of a list as one record. `read(row)` gives a pair, whose first half is its `key`. */
  record(name, key, read) {
    const found = new Map();
    for (const row of this.rows(name)) {
      const [label, entry] = read(row);
      if (found.has(label)) row.fault(key, `“${label}” is in the list twice.`);
      found.set(label, entry);
    }
    return Object.fromEntries(found);
  }
}

/** A stored value as the text of a field, with all its digits. */
export const asText = (value) => String(value ?? "");

/** Without the entries that say nothing, as a program would write the record. */
export const compact = (record) =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined));
