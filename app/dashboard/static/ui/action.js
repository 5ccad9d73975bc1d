// Something that the user sets off, which takes a while and may fail.

import { html, useRef, useState } from "../lib/html.js";
import { explain } from "../lib/refusals.js";
import { Notice } from "./basics.js";

/** `run(action)` runs one action at a time, and `failure` shows what it threw. */
export function useAction() {
  const [state, setState] = useState({ isBusy: false, error: "" });
  const isRunning = useRef(false);

  async function run(action) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true, error: "" });
    let error = "";
    try {
      await action();
    } catch (thrown) {
      error = explain(thrown);
    }
    isRunning.current = false;
    setState({ isBusy: false, error });
  }
  const failure = state.error && html`<${Notice} kind="bad">${state.error}<//>`;
  return { run, isBusy: state.isBusy, failure };
}
