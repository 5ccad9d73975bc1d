// One HTTP request. A refusal becomes an error that carries the server's words.

export class Refusal extends Error {
  constructor(status, problem) {
    super(problem.detail ?? `The server answered with status ${status}.`);
    this.status = status;
    this.problem = problem;
  }
}

/** A list in the query repeats its option, and an absent or empty value is left out. */
export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((each) => (each ?? "") !== "")
      .map((each) => [name, each]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/**
 * `body` is sent as JSON, and `file` as it is.
 * @param {{query?: object, body?: unknown, file?: Blob, headers?: object}} options
 * @returns {Promise<{status: number, answer: any}>}
 */
export async function request(method, path, options = {}) {
  const { query, body, file, headers } = options;
  const type = body === undefined ? undefined : { "Content-Type": "application/json" };
  const init = { method, headers: { ...type, ...headers }, body: file ?? JSON.stringify(body) };
  let response, text;
  try {
    response = await fetch(address(path, query), init);
    text = await response.text();
  } catch {
    throw new Refusal(0, { detail: "The server cannot be reached." });
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson && text ? JSON.parse(text, withoutPrototype) : null;
  if (!response.ok) throw new Refusal(response.status, answer ?? {});
  return { status: response.status, answer };
}

/** Keys are users' names: a missing parameter called `constructor` must read as missing. */
function withoutPrototype(_, value) {
  return value && typeof value === "object" && !Array.isArray(value)
    ? Object.setPrototypeOf(value, null)
    : value;
}
