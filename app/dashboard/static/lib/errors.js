// The server's errors, which are written for programmers, in the words of the forms.

const BY_CODE = {
  budget_exhausted: "The study is finished, or its budget is used. Reopen it, or raise the budget.",
  study_paused: "The study is paused. Resume it first.",
};
export const FIELD_LABELS = {
  max_trials: "Budget of trials",
  max_cost: "Budget of cost",
  lease_seconds: "Lease",
  early_stopping: "Early stopping",
  learn_from: "Earlier studies",
  max_repeats: "Repeats of one point",
  backfill: "Past trials had",
  low: "From",
  high: "To",
  min: "At least",
  max: "At most",
  step: "Step",
  log: "Log scale",
  choices: "Values",
  values: "Values",
  guess: "First guess",
  when: "Conditions",
  formula: "Formula",
  target: "Target",
  cost: "A trial's cost",
  constraints: "Constraints",
  description: "Description",
  tags: "Tags",
  noisy: "Results are noisy",
  strategy: "Strategy",
  shared: "Shared",
  tolerance: "Tolerance",
  baseline: "Baseline",
  initial_design: "Design",
  size: "Number of runs",
  block: "Block",
};
// The user's own words come in quotes, and stay as they are.
const FIELD =
  /(?<!\w)'[^']*'|"[^"]*"|\b[a-z]+_[a-z]+\b|\bbackfill\b|\b(?:low|high|min|max)(?= \()/g;
const PYTHON_LIST = /\[('[^']*'(?:, '[^']*')*)\]/g;
const FOR_PROGRAMS = /\b(PATCH|POST|PUT|GET)\b|\?\w+=|\{"/;

// Where a message says which field it is about, as in "parameters.lr.when: ...".
const PATH = /^(?:(?:trials|results)\.\d+\.?)?(?:(?:params|parameters|metrics|fixed)\b\.?)?/;
const LIST_PATH = /^(constraints|learn_from|tags)\.\d+(?=: )/;

/** Rewords a message: with labels for field paths, and without the advice that is for programs. */
export function inFormWords(text) {
  const [first, ...rest] = text.split(/(?<=\.) (?=[A-Z])/);
  const [path] = first.match(PATH) ?? [""];
  const isPath = path.includes(".") || first.startsWith(`${path}: `);
  const start = isPath ? first.slice(path.length).replace(/^: /, "") : first;
  const worded = [start, ...rest.filter((sentence) => !FOR_PROGRAMS.test(sentence))]
    .join(" ")
    .replace(LIST_PATH, "$1")
    .replace(/\.(\w+)(?:\.[^:]*)?(?=: )/, (whole, key, at) =>
      isPath && at < start.indexOf(": ") && Object.hasOwn(FIELD_LABELS, key)
        ? `, “${FIELD_LABELS[key]}”`
        : whole,
    )
    .replace(/(^|: )(Input|String|Value|List|Dictionary) should/, "$1This should")
    .replace(PYTHON_LIST, "$1")
    .replace(FIELD, (word) =>
      Object.hasOwn(FIELD_LABELS, word) ? `“${FIELD_LABELS[word]}”` : word,
    );
  // A name keeps its case.
  const isNamed = isPath && path.endsWith(".");
  return worded
    .replace(/^[a-z]/, (letter) => (isNamed ? letter : letter.toUpperCase()))
    .replace(/[^.?!]$/, "$&.");
}

export const explain = (error) =>
  error.problem ? (BY_CODE[error.problem.code] ?? inFormWords(error.message)) : error.message;

/** For `onStatus`: says why there is nothing to show. */
export const asAbsence = (error) => ({ absence: explain(error) });

/**
 * Sorts the server's error into sentences by field. The empty name has those about no field.
 * @param {string[][]} fields pairs of a field's path in the request and in the form
 * @returns {Record<string, string>}
 */
export function placeError(error, fields) {
  if (error.problem.code in BY_CODE) return { "": explain(error) };
  const texts = error.problem.errors?.map(({ field, message }) =>
    field ? `${field}: ${message}` : message,
  ) ?? [error.message];
  const longestFirst = fields.toSorted(([a], [b]) => b.length - a.length);
  /** @type {Record<string, string>} */
  const messages = {};
  for (const text of texts) {
    const found = longestFirst.find(
      ([path]) => text.startsWith(path) && /^([.[].*?)?: /.test(text.slice(path.length)),
    );
    if (found)
      messages[found[1]] ??= inFormWords(text.slice(text.indexOf(": ", found[0].length) + 2));
    else messages[""] = `${messages[""] ?? ""} ${inFormWords(text)}`.trim();
  }
  return messages;
}
