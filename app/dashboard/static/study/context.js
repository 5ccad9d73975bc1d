// What all parts of a study's page share.

import { get } from "../lib/api.js";
import { createContext, useContext } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";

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
 * to read the dashboard's own routes. The answer also holds the study and metric that it belongs to.
 * @template T
 * @param {(read: (part: string, query?: object) => Promise<any>) => Promise<T>} load
 */
export function useReading(load, inputs = []) {
  const { study, metric } = useStudy();
  const read = (part, query) => get(`ui/studies/${study.id}/${part}`, query);
  return useLoaded(
    async () => ({ ...(await load(read)), study, metric }),
    [study, metric, ...inputs],
  );
}
