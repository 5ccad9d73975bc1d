// Preact, with templates in place of JSX. What is put into a template is text, never markup.

import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

/** White space around a line break is dropped, so a sentence stays on one line. */
export const html = htm.bind(h);

export * from "../vendor/hooks.js";
export { createContext, render } from "../vendor/preact.js";
