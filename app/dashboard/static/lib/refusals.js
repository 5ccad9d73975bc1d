// The server's refusals, which are written for programmers, in the words of the forms.

const BY_CODE = {
  budget_exhausted: "The study is finished, or its budget is used. Reopen it, or raise the budget.",
  study_paused: "The study is paused. Resume it first.",
  model_not_ready: "There is no model yet. It needs a few results, and a running worker.",
};
const LABELS = {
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
};
// The user's own words come in quotes, and stay as they are.
const FIELD =
  /(?<!\w)'[^']*'|"[^"]*"|\b[a-z]+_[a-z]+\b|\bbackfill\b|\b(?:low|high|min|max)(?= \()/g;
const PYTHON_LIST = /\[('[^']*'(?:, '[^']*')*)\]/g;
const FOR_PROGRAMS = /\b(PATCH|POST|PUT|GET)\b|\?\w+=|\{"/;

export function inFormWords(text) {
  const [first, ...rest] = text.split(/(?<=\.) (?=[A-Z])/);
  const worded = [first, ...rest.filter((sentence) => !FOR_PROGRAMS.test(sentence))]
    .join(" ")
    .replace(/^(Input|String|Value|List|Dictionary) should/, "This should")
    .replace(PYTHON_LIST, "$1")
    .replace(FIELD, (word) => (Object.hasOwn(LABELS, word) ? `“${LABELS[word]}”` : word));
  return worded.replace(/^[a-z]/, (letter) => letter.toUpperCase()).replace(/[^.?!]$/, "$&.");
}

export const explain = (error) =>
  error.problem ? (BY_CODE[error.problem.code] ?? inFormWords(error.message)) : error.message;

/**
 * Sorts a refusal into sentences for fields and sentences for the form as a whole.
 * @param {string[][]} fields pairs of a field's path in the request and in the form
 */
export function placeRefusal(error, fields) {
  /** @type {Record<string, string>} */
  const faults = {};
  if (!error.problem || error.problem.code in BY_CODE) return { faults, rest: explain(error) };
  const texts = error.problem.errors?.map(({ field, message }) =>
    field ? `${field}: ${message}` : message,
  ) ?? [error.message];
  const longestFirst = fields.toSorted(([a], [b]) => b.length - a.length);
  const rest = [];
  for (const text of texts) {
    const found = longestFirst.find(
      ([path]) => text.startsWith(path) && /^([.[].*?)?: /.test(text.slice(path.length)),
    );
    if (found)
      faults[found[1]] ??= inFormWords(text.slice(text.indexOf(": ", found[0].length) + 2));
    else rest.push(inFormWords(text));
  }
  return { faults, rest: rest.join(" ") };
}
