// The only points that a study may suggest.

import { Import } from "../files/import.js";
import { get, send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { may } from "../lib/session.js";
import { useView } from "../lib/store.js";
import { useAction } from "../ui/action.js";
import { Button, Card, Empty, toast } from "../ui/basics.js";
import { Confirm } from "../ui/dialog.js";
import { Cell, Pager, Table } from "../ui/table.js";
import { useReading, useStudy } from "./context.js";

const PAGE = 50;

export function CatalogueTab() {
  const { study, path, refresh } = useStudy();
  const [{ cursors }, setView] = useView(`${study.id} catalogue`, { cursors: [] });
  const [page] = useReading(
    () => get(`${path}/catalogue`, { limit: PAGE, cursor: cursors.at(-1) }),
    [cursors.at(-1)],
  );
  const action = useAction();
  const names = Object.keys(study.parameters);
  const [isEmptying, setEmptying] = useState(false);
  async function withdraw(body) {
    const { removed } = await send("POST", `${path}/catalogue/remove`, { body });
    toast(`${format.count(removed, "point")} withdrawn.`);
    if (body.all) setView({ cursors: [] });
    await refresh();
  }
  const isOpen = (point, name) => study.parameters[name].context && !(name in point);
  const row = (point) => html`
    <tr key=${JSON.stringify(point)}>
      ${names.map((name) => html`<${Cell} value=${point[name]} shown=${isOpen(point, name) ? "any" : undefined} />`)}
      ${may("write") && html`<td class="end"><${Button} class="link" onClick=${() => action.run(() => withdraw({ points: [point] }))}>Withdraw<//></td>`}
    </tr>`;
  return html`
    ${
      may("write") &&
      html`
      <${Card} title="Add points" about="Such as the compounds in stock. Only what is listed here is suggested.">
        <${Import} into="catalogue" label="Sheet of points" hint="CSV or Excel, with a column for each parameter and one point on each row." />
      <//>`
    }
    <${Card} title="Catalogue" about="${format.count(study.catalogue_size, "point")}. Withdrawing one leaves its trials as they are.">
      ${action.failure}
      ${page?.points.length === 0 && html`<${Empty}>There is no point here.<//>`}
      ${
        page?.points.length > 0 &&
        html`<${Table} label="Points" heads=${may("write") ? [...names, ""] : names}>${page.points.map(row)}<//>`
      }
      <${Pager} cursors=${cursors} next=${page?.next} onChange=${(to) => setView({ cursors: to })} />
      ${
        may("write") &&
        study.catalogue_size > 0 &&
        html`<div><${Button} class="danger" onClick=${() => setEmptying(true)}>Empty the catalogue<//></div>`
      }
    <//>
    ${
      isEmptying &&
      html`
      <${Confirm} title="Withdraw all points?" verb="Withdraw all" onConfirm=${() => withdraw({ all: true })} onClose=${() => setEmptying(false)}>
        No trial is suggested until you add points again.
      <//>`
    }`;
}
