// A whole definition as the fields of a form, and back.

import { compact } from "../lib/reader.js";
import { readConditions } from "./conditions.js";
import { metricFields, readMetric } from "./metric.js";
import { noteFields, readNotes } from "./notes.js";
import { parameterFields, readName, readParameter } from "./parameter.js";
import { planFields, readPlan } from "./plan.js";
import { readSources, sourceFields } from "./sources.js";

export function studyFields(definition) {
  const parameters = definition.parameters ?? { "": { type: "float" } };
  const shorthand = definition.parameters
    ? { value: { goal: definition.direction } }
    : { "": null };
  const metrics = Object.entries(definition.metrics ?? shorthand);
  const hasGoal = metrics.some(([, metric]) => metric?.goal);
  return {
    name: definition.name ?? "",
    ...noteFields(definition),
    parameters: Object.keys(parameters).map((name) => parameterFields(name, parameters)),
    metrics: metrics.map(([name, metric]) => metricFields(name, hasGoal ? metric : null)),
    ...sourceFields(definition),
    ...planFields(definition),
  };
}

/** @param {import("../lib/reader.js").Reader} form */
export function readStudyName(form, { required = true } = {}) {
  const name = form.text("name", { required }).replace(/\s+/g, "-");
  if (/[^\w.-]/.test(name)) form.fault("name", "Use only A to Z, digits, “.”, “_” and “-”.");
  return name;
}

/** @param {import("../lib/reader.js").Reader} form */
export function readStudy(form) {
  const plain = form.record("parameters", "name", (row) => [readName(row), readParameter(row)]);
  const parameters = form.record("parameters", "name", (row) => [
    readName(row),
    compact({ ...plain[readName(row)], when: readConditions(row, plain) }),
  ]);
  const metrics = form.record("metrics", "name", (row) => [readName(row), readMetric(row)]);
  if (!form.values.parameters.length) form.fault("parameters", "Add at least one.");
  if (form.values.metrics.every(({ goal }) => goal === "none"))
    form.fault("metrics", "At least one result needs a goal.");
  return {
    name: readStudyName(form),
    ...readNotes(form),
    parameters,
    ...asGoals(metrics),
    ...readSources(form),
    ...readPlan(form),
  };
}

/** Written as a program would write it, so that one can join the study with the same definition. */
function asGoals(metrics) {
  const { value = {}, ...others } = metrics;
  const isPlain =
    Object.keys({ ...value, ...others }).join() === "goal" && !Object.keys(others).length;
  return isPlain ? { direction: value.goal } : { metrics };
}
