// Keeping a page up to date, without burdening the server or the browser.

import { useLayoutEffect, useRef, useState } from "./html.js";
import { Store } from "./store.js";

const PAUSE_MS = 2000;

/** Why some of what is shown may be out of date. */
export const outages = new Store(/** @type {{loader: object, text: string}[]} */ ([]));

let unfinished = 0;

/** Marks the page as busy until this work, and the drawing that it leads to, is done. */
function whileBusy(work) {
  const mark = (step) => {
    unfinished += step;
    document.querySelector("main")?.setAttribute("aria-busy", String(unfinished > 0));
  };
  mark(1);
  return work.finally(() => setTimeout(mark, 0, -1));
}

/** Loads one at a time. A failed load is tried again. */
class Loader {
  /** @type {any} */
  data = null;
  /** @type {(previous: any) => Promise<any>} */
  load = async () => null;
  #queue = Promise.resolve();
  #isQueued = false;
  #isStopped = false;
  #timer = 0;

  constructor(show, polls) {
    this.show = show;
    this.polls = polls;
  }

  /** Gives the data, once a load that began after this call has ended. */
  reload = () => whileBusy(this.#enqueue()).then(() => this.data);

  stop() {
    this.#isStopped = true;
    this.#report(null);
  }

  #enqueue() {
    if (!this.#isQueued) this.#queue = this.#queue.then(() => this.#attempt());
    this.#isQueued = true;
    return this.#queue;
  }

  async #attempt() {
    this.#isQueued = false;
    clearTimeout(this.#timer);
    if (this.#isStopped) return;
    const started = performance.now();
    let trouble = null;
    try {
      this.data = await this.load(this.data);
      if (!this.#isStopped) this.show(this.data);
    } catch (error) {
      if (error.status === undefined) console.error(error);
      trouble = error.message;
    }
    if (!this.#isStopped) this.#report(trouble);
    // A slow load earns a longer rest.
    if (trouble || this.polls) this.#rest(Math.min(2 * (performance.now() - started), 20_000));
  }

  #rest(extra) {
    const wake = () => (document.hidden && !this.#isStopped ? this.#rest(0) : this.#enqueue());
    this.#timer = setTimeout(wake, PAUSE_MS + extra);
  }

  #report(text) {
    const others = outages.value.filter(({ loader }) => loader !== this);
    if (text) outages.set([...others, { loader: this, text }]);
    else if (others.length < outages.value.length) outages.set(others);
  }
}

/**
 * What `load` last gave, or null, and a way to load again. It runs whenever one of `inputs`
 * changes, and with `polls` every few seconds while the page is visible.
 * @template T
 * @param {(previous: any) => Promise<T>} load
 * @returns {[T | null, () => Promise<T>]}
 */
export function useLoaded(load, inputs, { polls = false } = {}) {
  const [data, show] = useState(null);
  const loader = useRef(new Loader(show, polls)).current;
  loader.load = load;
  useLayoutEffect(() => void loader.reload(), inputs);
  useLayoutEffect(() => () => loader.stop(), []);
  return [data, loader.reload];
}
