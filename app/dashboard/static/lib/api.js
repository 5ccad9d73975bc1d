// Requests to the server, and who is signed in.

import { forgetAll, kept, Store } from "./store.js";

/** A failed request. `status` is 0 if the server was not reached. */
export class ApiError extends Error {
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
    throw new ApiError(0, { detail: "The server cannot be reached." });
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson && text ? JSON.parse(text, withoutPrototype) : null;
  if (!response.ok) throw new ApiError(response.status, answer ?? {});
  return { status: response.status, answer };
}

/** Keys are users' names: a missing parameter called `constructor` must read as missing. */
function withoutPrototype(_, value) {
  return value && typeof value === "object" && !Array.isArray(value)
    ? Object.setPrototypeOf(value, null)
    : value;
}

/** @type {() => Promise<void>} */
let logIn;

/** Sets what asks the user for a token. It resolves once they have signed in. */
export function onUnauthorized(handler) {
  logIn = handler;
}

/**
 * As `request`, but one that lacks a token waits for the login, and is then sent again.
 * @type {typeof request}
 */
export async function exchange(method, path, options) {
  for (;;) {
    try {
      return await request(method, path, options);
    } catch (error) {
      if (error.status !== 401) throw error;
      await logIn();
    }
  }
}

export const send = async (method, path, options = {}) =>
  (await exchange(method, path, options)).answer;

export const get = (path, query = {}) => send("GET", path, { query });

/**
 * For `catch`: a refusal with one of these statuses is an answer too, which `answer(error)` gives.
 * @param {(error: ApiError) => any} answer
 */
export const onStatus = (statuses, answer) => (error) => {
  if (!statuses.includes(error.status)) throw error;
  return answer(error);
};

/** Sends the same key until it succeeds, so that a retry after a lost answer adds nothing. */
export async function postIdempotent(path, body) {
  const key = kept(`idempotency ${JSON.stringify([path, body])}`);
  if (!key.value) key.set(crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const answer = await send("POST", path, { body, headers: { "Idempotency-Key": key.value } });
  key.set(null);
  return answer;
}

const SCOPES = ["read", "write", "admin"];

export const session = new Store({ scope: "", prefix: "", token_name: null });

/** The server enforces scopes; the pages only leave out the controls. */
export const may = (scope) => SCOPES.indexOf(session.value.scope) >= SCOPES.indexOf(scope);

export const loadSession = async () => session.set(await get("ui/session"));

export async function signOut() {
  await send("DELETE", "ui/session", { query: sessionQuery });
  forgetAll();
  location.reload();
}

/** Behind a proxy only the page knows the path that the token's cookie must be kept to. */
export const sessionQuery = { path: new URL(".", location.href).pathname };
