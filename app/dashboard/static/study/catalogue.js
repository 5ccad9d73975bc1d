// The only points that a study may suggest.

import { Import } from "../files/import.js";
import { get, send } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { may } from "../lib/session.js";
import { useView } from "../lib/store.js";
import { useAction } from "../ui/action.js";
import { Button, Card, Empty, toast } from "../ui/basics.js";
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
  async function withdraw(point) {
    await send("POST", `${path}/catalogue/remove`, { body: { points: [point] } });
    toast("The point is withdrawn.");
    await refresh();
  }
  const row = (point) => html`
    <tr key=${JSON.stringify(point)}>
      ${names.map((name) => html`<${Cell} value=${point[name]} />`)}
      ${may("write") && html`<td class="end"><${Button} class="link" onClick=${() => action.run(() => withdraw(point))}>Withdraw<//></td>`}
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
    <//>`;
}
