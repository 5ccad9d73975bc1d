// A study's description and tags.

import { html } from "../lib/html.js";
import { lines } from "../lib/parse.js";
import { Field } from "../ui/fields.js";

export const noteFields = ({ description = "", tags = [] }) => ({
  description: description ?? "",
  tags: tags.join(", "),
});

/** @param {import("../lib/reader.js").Reader} form */
export const readNotes = (form) => ({
  description: form.text("description") || undefined,
  tags: [...new Set(lines(form.text("tags").replaceAll(",", "\n")))],
});

export const NoteFields = () => html`
  <${Field} label="Description" name="description" type="area" spellcheck=${true} />
  <${Field} label="Tags" name="tags" hint="With commas between them. The list of studies can be filtered by a tag." />`;
