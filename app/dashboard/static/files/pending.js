// Files that are chosen and not yet used. They outlast a visit to another page, with their options.

import { Store } from "../lib/store.js";

/** @type {Store<Record<string, {file: File, options: Record<string, any>} | undefined>>} */
const pending = new Store({});

// A file cannot be kept over a reload, so the browser asks first.
addEventListener("beforeunload", (event) => {
  if (Object.values(pending.value).some(Boolean)) event.preventDefault();
});

/**
 * Without a file, lets go of the one that was held.
 * @param {File} [file]
 */
export const holdFile = (key, file, options = {}) =>
  pending.set({ ...pending.value, [key]: file && { file, options } });

export const useHeldFile = (key) => pending.use()[key];
