// Loading data, and keeping it up to date without burdening the server or the browser.

import { get, onStatus } from "./api.js";
import { isSame } from "./edits.js";
import { createContext, useContext, useLayoutEffect, useRef, useState } from "./html.js";
import { Store } from "./store.js";

const PAUSE_MS = 2000;
// Times such as "5 min ago" age even while nothing happens.
const REREAD_AFTER_MS = 60_000;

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
    let failure = null;
    try {
      this.data = await this.load(this.data);
      if (!this.#isStopped) this.show(this.data);
    } catch (error) {
      if (error.status === undefined) console.error(error);
      failure = error.message;
    }
    if (!this.#isStopped) this.#report(failure);
    // A slow load is repeated less often.
    if (failure || this.polls) this.#schedule(Math.min(2 * (performance.now() - started), 20_000));
  }

  #schedule(extra) {
    const wake = () => (document.hidden && !this.#isStopped ? this.#schedule(0) : this.#enqueue());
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
  useLayoutEffect(() => {
    // Polling rests while the page is hidden, so it catches up the moment that it is seen again.
    const catchUp = () => polls && !document.hidden && loader.reload();
    document.addEventListener("visibilitychange", catchUp);
    return () => {
      document.removeEventListener("visibilitychange", catchUp);
      loader.stop();
    };
  }, []);
  return [data, loader.reload];
}

/** Reads a study: `last` itself if nothing has changed, or `{absence}` if it cannot be read. */
export function loadStudy(name, last) {
  const path = `ui/studies/${last?.id ?? encodeURIComponent(name)}`;
  async function read() {
    const isRecent = Date.now() - last?.readAt < REREAD_AFTER_MS;
    if (isRecent && isSame(await get(`${path}/pulse`), last.pulse)) return last;
    return { ...(await get(path)), readAt: Date.now() };
  }
  const gone = "There is no such study. It may have been deleted.";
  return read().catch(
    onStatus([403, 404], ({ status, message }) => ({ absence: status === 404 ? gone : message })),
  );
}

/**
 * @typedef {object} Open
 * @property {Study} study a new object whenever the study has changed
 * @property {string} path its place in the API
 * @property {() => Promise<Study>} refresh
 * @property {(number: number) => void} openTrial
 * @property {Metric} metric the one that the charts show
 * @property {boolean} log whether they show it on a log scale
 * @property {(changes: {metric?: string, log?: boolean}) => void} setView
 */

export const StudyContext = createContext(/** @type {Open} */ (/** @type {unknown} */ (null)));

export const useStudy = () => useContext(StudyContext);

/**
 * As `useLoaded`, and again whenever the study or the chosen metric changes. `load` is given a way
 * to read the dashboard's own routes.
 * @template T
 * @param {(read: (part: string, query?: object) => Promise<any>) => Promise<T>} load
 */
export function useStudyData(load, inputs = []) {
  const { study, metric } = useStudy();
  const read = (part, query) => get(`ui/studies/${study.id}/${part}`, query);
  return useLoaded(() => load(read), [study, metric, ...inputs]);
}
