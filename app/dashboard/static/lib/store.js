// Values that outlive the components that show them.

import { useLayoutEffect, useReducer } from "./html.js";

/** @template T */
export class Store {
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  /** A hook: the value, and a new render whenever it is set. */
  use() {
    const [, redraw] = useReducer((count) => count + 1, 0);
    const drawn = this.value;
    useLayoutEffect(() => {
      this.#listeners.add(redraw);
      if (this.value !== drawn) redraw(null);
      return () => void this.#listeners.delete(redraw);
    }, [this]);
    return drawn;
  }
}

/** @extends {Store<any>} */
class KeptStore extends Store {
  constructor(key) {
    super(JSON.parse(sessionStorage.getItem(key) ?? "null"));
    this.key = key;
  }

  set(value) {
    sessionStorage.removeItem(this.key);
    try {
      if (value !== null) sessionStorage.setItem(this.key, JSON.stringify(value));
    } catch {
      // Past the browser's quota, it still outlasts everything but a reload.
    }
    super.set(value);
  }
}

/** @type {Map<string, KeptStore>} */
const stores = new Map();

/** The store of that name. It outlasts a reload, until the browser's tab is closed. */
export function kept(key) {
  const store = stores.get(key) ?? new KeptStore(key);
  stores.set(key, store);
  return store;
}

/** The rest of each name that starts so and has a value. */
export const keptUnder = (prefix) =>
  [...new Set([...Object.keys(sessionStorage), ...stores.keys()])]
    .filter((key) => key.startsWith(prefix) && kept(key).value !== null)
    .map((key) => key.slice(prefix.length));

/**
 * How the user has set up a view: its order, page or filter.
 * @template T
 * @param {T} initial
 * @returns {[T, (changes: Partial<T>) => void]}
 */
export function useView(key, initial) {
  const store = kept(`view ${key}`);
  return [{ ...initial, ...store.use() }, (changes) => store.set({ ...store.value, ...changes })];
}
