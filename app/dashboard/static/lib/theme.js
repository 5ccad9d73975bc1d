// Light or dark: as the system has it, until the user chooses.

import { Store } from "./store.js";

const KEY = "quantiler-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const theme = new Store("light");

export function chooseTheme(name) {
  localStorage.setItem(KEY, name);
  apply();
}

function apply() {
  const name = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

system.addEventListener("change", apply);
apply();
