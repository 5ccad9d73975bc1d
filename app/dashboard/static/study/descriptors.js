// Giving the choices of a running study their descriptors.

import { DescriptorPicker, DescriptorReport } from "../files/descriptors.js";
import { holdFile, useHeldFile } from "../files/pending.js";
import { asQuery, Options, useTrialRun } from "../files/reading.js";
import { LABELS } from "../files/words.js";
import { send } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction } from "../ui/action.js";
import { Button, toast } from "../ui/basics.js";
import { Dialog } from "../ui/dialog.js";
import { Field } from "../ui/fields.js";
import { useStudy } from "./context.js";

export function DescriptorsDialog({ name, onClose }) {
  const { study, path, refresh } = useStudy();
  const key = `${study.id} descriptors ${name}`;
  const held = useHeldFile(key);
  const action = useAction();
  function close() {
    holdFile(key);
    onClose();
  }
  const change = (request) =>
    action.run(async () => {
      await request();
      toast("The change is saved.");
      close();
      await refresh();
    });
  const remove = () =>
    send("PATCH", path, { body: { parameters: { [name]: { descriptors: null } } } });
  return html`
    <${Dialog} title="Descriptors of ${name}" onClose=${close}>
      <${DescriptorPicker} onChoose=${(file) => holdFile(key, file)} />
      ${
        held
          ? html`
            <h3>${held.file.name}</h3>
            <${Options} options=${held.options} onChange=${(to) => holdFile(key, held.file, to)}>
              <${Sheet} file=${held.file} query=${{ ...asQuery(held.options), parameter: name }} change=${change} />
            <//>`
          : study.descriptors[name] &&
            html`<div><${Button} class="danger" onClick=${() => change(remove)}>Remove the descriptors<//></div>`
      }
      ${action.failure}
    <//>`;
}

function Sheet({ file, query, change }) {
  const route = `${useStudy().path}/descriptors`;
  const { answer: found, isCurrent } = useTrialRun(route, file, { ...query, dry_run: true });
  const save = () => change(() => send("POST", route, { file, query }));
  return html`
    ${found && html`<${DescriptorReport} found=${found} />`}
    <${Field} label=${LABELS.add_choices} name="add_choices" type="checkbox" />
    <${Field} label="Forget the descriptors that are there" name="replace" type="checkbox" />
    ${isCurrent && !found.refusal && html`<div><${Button} class="primary" onClick=${save}>Save the descriptors<//></div>`}`;
}
