// Who is signed in, and what they may do. The server enforces it; pages only leave out controls.

import { sessionQuery } from "../ui/login.js";
import { get, send } from "./api.js";
import { Store } from "./store.js";

const SCOPES = ["read", "write", "admin"];

export const session = new Store({ scope: "", prefix: "", token_name: null });

export const may = (scope) => SCOPES.indexOf(session.value.scope) >= SCOPES.indexOf(scope);

export const loadSession = async () => session.set(await get("ui/session"));

export async function signOut() {
  await send("DELETE", "ui/session", { query: sessionQuery });
  sessionStorage.clear();
  location.reload();
}
