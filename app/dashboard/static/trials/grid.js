// The grid of trials that wait for a result. One request saves it, all or nothing.

import { isSame } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { reportedOf } from "../lib/metrics.js";
import { pastedRows } from "../lib/parse.js";
import { Reader } from "../lib/reader.js";
import { placeRefusal } from "../lib/refusals.js";
import { useStudy } from "../study/context.js";
import { useAction } from "../ui/action.js";
import { Empty, toast } from "../ui/basics.js";
import { Table } from "../ui/table.js";
import { enter, GridRow } from "./grid-row.js";
import { placePaste } from "./paste.js";
import { editsOf, readEntry, saveEntries, trialFields } from "./result.js";

/**
 * `focus` holds the number of a trial to put the cursor in.
 * @param {{loaded: Trial[], reload: () => Promise<unknown>, focus: {number: number} | null}} props
 */
export function Grid({ loaded, reload, focus }) {
  const { study, refresh } = useStudy();
  const [faults, setFaults] = useState({});
  // A save's answer stands in until the rows are loaded again, so that no cell falls back meanwhile.
  const [answered, setAnswered] = useState(new Map());
  const trials = loaded.map((trial) => {
    const newer = answered.get(trial.number);
    return Date.parse(newer?.updated_at) > Date.parse(trial.updated_at) ? newer : trial;
  });
  const [saving, pasting] = [useAction(), useAction()];
  /** @type {{current: any}} */
  const form = useRef(null);
  const numbers = trials.map(({ number }) => number);
  const columns = [
    ...reportedOf(study).map(({ name }) => ({ field: `metrics.${name}`, label: name })),
    { field: "note", label: "Note" },
  ];
  const cellAt = (number, column) =>
    form.current?.querySelector(`[data-number="${number}"][data-column="${column}"]`);
  const placeOf = ({ dataset }) => ({
    row: numbers.indexOf(Number(dataset.number)),
    column: Number(dataset.column),
  });
  useLayoutEffect(() => void cellAt(focus?.number, 0)?.focus(), [focus]);

  function refuse(found, advice = "see") {
    setFaults(found);
    const marked = Object.keys(found);
    cellAt(marked[0], 0)?.focus();
    throw new Error(
      `Nothing was saved: ${advice} the ${marked.length > 1 ? `${marked.length} marked rows` : "marked row"}.`,
    );
  }

  async function save() {
    const rows = trials
      .map((trial) => ({ trial, edits: editsOf(study, trial) }))
      .filter(({ edits }) => edits.isDirty)
      .map((row) => ({ ...row, reader: new Reader(row.edits.values) }));
    if (!rows.length) throw new Error("Enter at least one result.");
    const entries = rows.map(({ trial, edits, reader }) => readEntry(reader, study, trial, edits));
    const byTrial = (pick) =>
      Object.fromEntries(
        rows.map((row) => [row.trial.number, pick(row)]).filter(([, found]) => found),
      );
    const some = (found) => Object.keys(found).length > 0 && found;
    const wrong = byTrial(
      ({ reader, edits }) => some(reader.faults) || (edits.changedMeanwhile.length > 0 && {}),
    );
    const doubted = byTrial(({ reader }) => some(reader.doubts));
    if (some(wrong)) refuse(wrong);
    if (some(doubted) && !isSame(doubted, faults)) refuse(doubted, "save again to stand by");
    setFaults({});
    const settles = new Map(rows.map(({ trial, edits }) => [trial.number, edits.sending()]));
    const saved = await saveEntries(study, entries, reload).catch((error) => {
      const paths = entries.map(({ number }, index) => [`results.${index}`, String(number)]);
      const placed = Object.entries(placeRefusal(error, paths).faults);
      if (placed.length)
        refuse(Object.fromEntries(placed.map(([number, row]) => [number, { row }])));
      throw error;
    });
    for (const trial of saved.trials) settles.get(trial.number)?.(trialFields(study, trial));
    setAnswered(new Map(saved.trials.map((trial) => [trial.number, trial])));
    toast(`${format.count(entries.length, "result")} saved.`, saved.warnings);
    await Promise.all([reload(), refresh()]);
  }

  function onPaste(event) {
    const [at, pasted] = [
      placeOf(event.target),
      pastedRows(event.clipboardData.getData("text/plain")),
    ];
    if (at.row < 0 || pasted.flat().length === 1) return;
    event.preventDefault();
    pasting.run(() => {
      for (const [number, texts] of placePaste(pasted, columns, numbers, at))
        enter(editsOf(study, trials[numbers.indexOf(number)]), texts, { isFinal: true });
    });
  }

  /** Enter and the arrows move along a column, as in a spreadsheet. */
  function onKeyDown(event) {
    const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.matches("input") || event.isComposing) return;
    event.preventDefault();
    const { row, column } = placeOf(event.target);
    const next = cellAt(numbers[row + step], column);
    next?.select();
    (next ?? (event.key === "Enter" && form.current.querySelector("[type=submit]")))?.focus?.();
  }

  function onSubmit(event) {
    event.preventDefault();
    pasting.run(() => {});
    saving.run(save);
  }
  if (!trials.length) return html`<${Empty}>No trial is waiting for a result.<//>`;
  const labels = columns.map(({ label }) => label);
  const heads = [
    "Trial",
    ...Object.keys(study.parameters),
    ...labels.slice(0, -1),
    "Failed",
    "Note",
    "Remarks",
  ];
  return html`
    <form class="stack" ref=${form} aria-busy=${saving.isBusy} onSubmit=${onSubmit}>
      <${Table} label="Running trials" kind="grid" heads=${heads} ...${{ onPaste, onKeyDown }}>
        ${trials.map(
          (trial) => html`
            <${GridRow} key=${trial.number} trial=${trial} columns=${columns} faults=${faults[trial.number]}
              isSaving=${saving.isBusy} />`,
        )}
      <//>
      ${pasting.failure}${saving.failure}
      <div class="row"><button type="submit" class="primary">Save results</button></div>
    </form>`;
}
