// A form over `Edits`: it checks, saves, and shows each fault beside its field.

import { isSame } from "../lib/edits.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { Reader } from "../lib/reader.js";
import { placeRefusal } from "../lib/refusals.js";
import { useAction } from "./action.js";
import { Button, Notice } from "./basics.js";
import { Fields } from "./fields.js";

const SOUND = { messages: {}, isDoubt: false };

/**
 * `read(reader)` makes the request from the fields. `save(request)` sends it, and gives the record's
 * new fields. `onSaved` follows unless more was typed meanwhile. With `keeps`, the fields are options
 * that stay for next time. With `isLong`, Enter in a field does not send the form.
 * `meanwhile(names)` says what somebody else has changed, and `api(values)` where the fields lie
 * in the request.
 */
export function Form({ edits, read, save, onSaved, verb, buttons, children, ...options }) {
  const {
    keeps,
    isLong,
    api,
    meanwhile = () => "Somebody else has changed this meanwhile.",
  } = options;
  const [marks, setMarks] = useState(SOUND);
  const [tries, setTries] = useState(0);
  const action = useAction();
  /** @type {{current: any}} */
  const form = useRef(null);

  async function submit() {
    if (!keeps && edits.changedMeanwhile.length)
      throw new Error("Keep or discard your edits first.");
    const reader = new Reader(edits.values);
    const request = read(reader);
    const { faults, doubts } = reader;
    if (Object.keys(faults).length) return setMarks({ messages: faults, isDoubt: false });
    if (Object.keys(doubts).length && !isSame(doubts, marks.messages))
      return setMarks({ messages: doubts, isDoubt: true });
    setMarks(SOUND);
    const settle = edits.sending();
    try {
      const saved = await save(request);
      if (!keeps) settle(saved);
    } catch (error) {
      const controls = [...(form.current?.querySelectorAll("[data-api]") ?? [])];
      const placed = placeRefusal(
        error,
        controls.map(({ dataset }) => [dataset.api, dataset.field]),
      );
      setMarks({ messages: placed.faults, isDoubt: false });
      if (placed.rest) throw new Error(placed.rest);
      return;
    }
    if (!edits.isDirty) onSaved?.();
  }

  useLayoutEffect(() => showFirst(form.current, marks.messages), [tries]);

  function unmark(path) {
    const others = Object.entries(marks.messages).filter(
      ([field]) => !`${field}.`.startsWith(`${path}.`),
    );
    setMarks({ ...marks, messages: Object.fromEntries(others) });
  }

  function set(changes) {
    edits.set(changes);
    if (marks.isDoubt) setMarks(SOUND);
  }
  const send = () => action.run(submit).then(() => setTries((count) => count + 1));
  function onSubmit(event) {
    event.preventDefault();
    if (!isLong) send();
  }
  const count = Object.keys(marks.messages).length;
  const marked = count > 1 ? `the ${count} marked fields` : "the marked field";
  const fields = {
    values: edits.values,
    set,
    unmark,
    messages: marks.messages,
    path: "",
    api: api ? `${api(edits.values)}.` : "",
  };
  return html`
    <form class="stack" ref=${form} novalidate aria-busy=${action.isBusy} onSubmit=${onSubmit}>
      <${Fields.Provider} value=${fields}>${children}<//>
      ${!keeps && !action.isBusy && html`<${Meanwhile} edits=${edits} describe=${meanwhile} />`}
      ${
        count > 0 &&
        html`<${Notice} kind=${marks.isDoubt ? "warn" : "bad"}>Please ${marks.isDoubt ? "check" : "mend"} ${marked}.<//>`
      }
      ${action.failure}
      <div class="row">
        <button type=${isLong ? "button" : "submit"} class="primary" onClick=${isLong && send}>${marks.isDoubt ? `${verb} anyway` : verb}</button>
        ${buttons}
      </div>
    </form>`;
}

/** Opens whatever hides a marked field, and goes to the first. */
function showFirst(form, messages) {
  const marked = [...form.querySelectorAll("[data-field]")].filter(({ dataset }) =>
    Object.hasOwn(messages, dataset.field),
  );
  for (const details of form.querySelectorAll("details"))
    details.open ||= marked.some((control) => details.contains(control));
  marked[0]?.focus();
}

/** Says that the record changed under the user's edits, and asks what to do. */
export function Meanwhile({ edits, describe }) {
  const names = edits.changedMeanwhile;
  if (!names.length) return null;
  return html`
    <${Notice} kind="warn">
      ${describe(names)}
      <div class="row">
        <${Button} class="link" onClick=${() => edits.insist()}>Keep my edits<//>
        <${Button} class="link" onClick=${() => edits.discard()}>Discard my edits<//>
      </div>
    <//>`;
}
