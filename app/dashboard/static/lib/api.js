// Requests to the server. One that lacks a token waits for the login, and is then sent again.

import { askForToken } from "../ui/login.js";
import { request } from "./request.js";

/** @type {typeof request} */
export async function exchange(method, path, options) {
  for (;;) {
    try {
      return await request(method, path, options);
    } catch (error) {
      if (error.status !== 401) throw error;
      await askForToken();
    }
  }
}

export const send = async (method, path, options = {}) =>
  (await exchange(method, path, options)).answer;

export const get = (path, query = {}) => send("GET", path, { query });

const keys = new Map();

/** Sends the same key until it succeeds, so that a second click after a lost answer adds nothing. */
export async function postOnce(path, body) {
  const text = JSON.stringify([path, body]);
  if (!keys.has(text)) keys.set(text, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const answer = await send("POST", path, { body, headers: { "Idempotency-Key": keys.get(text) } });
  keys.delete(text);
  return answer;
}
