// Modal dialogs. The browser keeps the focus inside, and Escape closes them.

import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { useAction } from "./action.js";
import { Button } from "./basics.js";
import { Form } from "./form.js";

export function Dialog({ title, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close(); // which gives the focus back to what opened it
  }, []);
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${({ target }) => target.isConnected && onClose()}>
      <header>
        <h2>${title}</h2>
        <${Button} class="quiet" aria-label="Close" onClick=${onClose}>✕<//>
      </header>
      <div class="stack">${children}</div>
    </dialog>`;
}

/** A form that ends once it is saved. Cancel discards the edits; any other way out keeps them. */
export function ClosingForm({ onClose, edits, verb = "Save", ...form }) {
  function cancel() {
    edits.discard();
    onClose();
  }
  const buttons = html`<${Button} onClick=${cancel}>Cancel<//>`;
  return html`<${Form} onSaved=${onClose} ...${{ edits, verb, buttons }} ...${form} />`;
}

export const FormDialog = ({ title, ...form }) =>
  html`<${Dialog} title=${title} onClose=${form.onClose}><${ClosingForm} ...${form} /><//>`;

/** Asks before `onConfirm`, which is hard to undo. */
export function Confirm({ title, verb, onConfirm, onClose, children }) {
  const action = useAction();
  return html`
    <${Dialog} title=${title} onClose=${onClose}>
      <p>${children}</p>
      ${action.failure}
      <div class="row">
        <${Button} class="primary" onClick=${() => action.run(() => onConfirm().then(onClose))}>${verb}<//>
        <${Button} onClick=${onClose}>Cancel<//>
      </div>
    <//>`;
}
