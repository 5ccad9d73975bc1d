// Labelled controls. One with a `name` shows and edits that field of the form around it.

import { createContext, html, useContext, useId, useLayoutEffect, useState } from "../lib/html.js";
import { Button } from "./basics.js";

/** `path` is where these fields lie in the form, and `api` where they lie in the request. */
export const Fields = createContext({
  values: /** @type {Record<string, any>} */ ({}),
  set: (_changes) => {},
  clearError: (_path) => {},
  messages: /** @type {Record<string, string>} */ ({}),
  path: "",
  api: "",
});

export const useFields = () => useContext(Fields);

function menuItem(option) {
  const [value, label = value] = [option].flat();
  return html`<option value=${value}>${label}</option>`;
}

/**
 * `type` is "text", "area", "checkbox" or another of an input's; `options`, as texts or as pairs of a
 * value and its label, make it a menu. `api` is the request's name for it, where that is not `name`.
 */
export function Field({ label, hint, name, api = name, type = "text", options, ...given }) {
  const [form, id] = [useFields(), useId()];
  const { value = form.values[name], onChange = (to) => form.set({ [name]: to }), ...rest } = given;
  const message = name && form.messages[form.path + name];
  const isTick = type === "checkbox";
  const attributes = {
    id,
    [isTick ? "checked" : "value"]: isTick ? Boolean(value) : (value ?? ""),
    onInput({ target }) {
      if (message) form.clearError(form.path + name);
      onChange(isTick ? target.checked : target.value);
    },
    "aria-invalid": message ? true : undefined,
    "aria-describedby": message || hint ? `${id}-help` : undefined,
    "data-field": name && form.path + name,
    "data-api": name && (form.api + api).replace(/\.$/, ""),
    ...rest,
  };
  const control = options
    ? html`<select ...${attributes}>${options.map(menuItem)}</select>`
    : type === "area"
      ? html`<textarea rows="2" spellcheck=${false} ...${attributes} />`
      : html`<input type=${type} autocomplete="off" spellcheck=${false} ...${attributes} />`;
  const caption = html`<label for=${id}>${label}</label>`;
  const help = html`<small id="${id}-help" class=${message ? "error" : "muted"}>${message || hint}</small>`;
  return isTick
    ? html`<div class="field tick">${control}<div>${caption}${help}</div></div>`
    : html`<div class="field">${caption}${control}${help}</div>`;
}

/** The fields inside are those of a record: within the form, or without a `path` on its own. */
export function Within({ values, onChange, path = "", api = path, children }) {
  const form = useFields();
  const scope = {
    ...form,
    values,
    set: (changes) => onChange({ ...values, ...changes }),
    path: `${form.path}${path}.`,
    api: `${form.api}${api}.`,
  };
  return html`<${Fields.Provider} value=${scope}>${children}<//>`;
}

/** The fields inside are those of the record in the field `name`. */
export function Group({ name, children }) {
  const { values, set } = useFields();
  return html`<${Within} path=${name} values=${values[name]} onChange=${(to) => set({ [name]: to })}>${children}<//>`;
}

/**
 * A list of rows that can grow and shrink. The fields in `Row` are those of one row, and
 * `api(row)` is its name in the request. A row's key keeps what it shows with it as others go.
 */
export function Rows({ name, noun, blank, api, Row, ...props }) {
  const form = useFields();
  const rows = form.values[name];
  const change = (to) => form.set({ [name]: to });
  function remove(index) {
    form.clearError(form.path + name); // the rows below move up, and their marks would not
    change(rows.toSpliced(index, 1));
  }
  function add({ currentTarget }) {
    change([...rows, { ...blank, key: Math.random() }]);
    const added = () => currentTarget.parentElement.previousElementSibling;
    setTimeout(() => added()?.querySelector("input, select")?.focus());
  }
  const message = form.messages[form.path + name];
  return html`
    <div class="stack">
      ${rows.map(
        (row, index) => html`
          <fieldset key=${row.key ?? row.given ?? index} class="entry" aria-label=${noun}>
            <${Within} path="${name}.${index}" api="${name}.${api(row)}" values=${row}
              onChange=${(to) => change(rows.with(index, to))}>
              <${Row} ...${props} />
            <//>
            <${Button} class="quiet" aria-label="Remove this ${noun}"
              onClick=${() => remove(index)}>✕<//>
          </fieldset>`,
      )}
      <div class="row">
        <${Button} onClick=${add} data-field=${form.path + name} data-api=${form.api + name}>Add a ${noun}<//>
        <small class="error">${message}</small>
      </div>
    </div>`;
}

/** A copy is taken at once, since a browser cannot send a file that was saved again meanwhile. */
export function FileField({ label, hint, accept, onChoose }) {
  const id = useId();
  async function choose({ target }) {
    const [file] = target.files;
    if (!file) return;
    const copy = new File([await file.arrayBuffer()], file.name);
    target.value = ""; // else the same file, corrected and chosen again, would count as no change
    onChoose(copy);
  }
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      <input id=${id} type="file" accept=${accept} onChange=${choose} />
      <small class="muted">${hint}</small>
    </div>`;
}

/** Folded away until it holds something. */
export function More({ title, isUsed, children }) {
  const [open, setOpen] = useState(Boolean(isUsed));
  useLayoutEffect(() => void (isUsed && setOpen(true)), [Boolean(isUsed)]);
  return html`
    <details open=${open} onToggle=${({ target }) => setOpen(target.open)}>
      <summary>${title}</summary>
      <div class="stack">${children}</div>
    </details>`;
}
