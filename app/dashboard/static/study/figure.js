// Showing the server's figures, and the controls that choose what they show.

import { get, onStatus } from "../lib/api.js";
import { explain } from "../lib/errors.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { useLoaded, useStudy } from "../lib/live.js";
import { theme, useView } from "../lib/store.js";
import { Empty, Note } from "../ui/basics.js";
import { Field } from "../ui/fields.js";

const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
  toImageButtonOptions: { filename: "quantiler", scale: 2 },
};
// The server lays a figure out for its width, so a small change of that asks for no new one.
const WIDTH_STEP = 50;

/** @type {Promise<any> | null} */
let loading = null;

function loadPlotly() {
  if ("Plotly" in window) return /** @type {any} */ (window).Plotly;
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.onload = () => resolve(/** @type {any} */ (window).Plotly);
    script.onerror = () => {
      loading = null;
      reject(new Error("The plotting library could not be loaded."));
    };
    script.src = "ui/static/libraries/plotly.js";
    document.head.append(script);
  });
  return loading;
}

/** A figure that cannot be made with these options is an empty one, with the reason. */
const fetchFigure = (path, query) =>
  get(path, { ...query, caption: false, wait: 0 }).then(
    structuredClone,
    onStatus([403, 422], (error) => ({ data: [], layout: { meta: { empty: explain(error) } } })),
  );

/**
 * Shows the figure at `path`, and again whenever `version` changes. The user's zoom and hidden
 * series outlast that. A click on a trial's point calls `onTrial`.
 */
export function RemoteFigure({ path, options, version, onTrial, hidesNotes }) {
  /** @type {{current: any}[]} */
  const [frame, canvas] = [useRef(null), useRef(null)];
  const [room, setRoom] = useState(0);
  const id = useId();
  const width = Math.floor(room / WIDTH_STEP) * WIDTH_STEP;
  const query = { ...options, width, theme: theme.use() };

  async function draw() {
    if (!width) return null;
    const { data, layout } = await fetchFigure(path, query);
    const [element, plotly] = [canvas.current, data.length > 0 && (await loadPlotly())];
    if (!element?.isConnected) return null;
    if (!plotly) erase(element);
    else {
      element.style.height = `${layout.height}px`;
      element.style.minWidth = `${layout.meta.min_width ?? 0}px`;
      // On a touch screen a drag must scroll the page.
      if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
      await plotly.react(element, data, layout, CONFIG);
      element.removeAllListeners("plotly_click");
      element.on("plotly_click", ({ points: [{ customdata }] }) => {
        if (Number.isInteger(customdata)) onTrial?.(customdata);
      });
    }
    return layout.meta;
  }
  const [meta] = useLoaded(draw, [path, JSON.stringify(query), version]);

  useLayoutEffect(() => {
    const element = canvas.current;
    const sizes = new ResizeObserver(() => {
      setRoom(frame.current?.clientWidth ?? 0);
      if (element.data && element.isConnected)
        /** @type {any} */ (window).Plotly.Plots.resize(element);
    });
    setRoom(frame.current.clientWidth);
    sizes.observe(frame.current);
    return () => {
      sizes.disconnect();
      erase(element);
    };
  }, []);
  return html`
    <figure aria-label=${meta?.title} aria-describedby=${meta?.description && id}>
      <div class="chart ${meta ? "" : "awaited"}" ref=${frame}><div ref=${canvas} /></div>
      ${meta?.empty && html`<${Empty}>${meta.empty}<//>`}
      ${!hidesNotes && html`<${Note}>${meta?.notes?.join(" ")}<//>`}
      ${meta && !meta.empty && html`<details class="words"><summary>In words</summary><p id=${id}>${meta.description}</p></details>`}
    </figure>`;
}

function erase(element) {
  element.style.height = element.style.minWidth = "";
  if (element.data) /** @type {any} */ (window).Plotly.purge(element);
}

/** A figure of the open study, which follows its changes. */
export function Figure({ kind, ...props }) {
  const { study, path, openTrial } = useStudy();
  return html`<${RemoteFigure} path="${path}/figures/${kind}" version=${study} onTrial=${openTrial} ...${props} />`;
}

/** Chooses the metric that all tabs of a study show. */
export function MetricMenu() {
  const { study, metric, setView } = useStudy();
  const options = study.outcomes.map(({ name }) => name);
  return (
    options.length > 1 &&
    html`<${Field} label="Result" options=${options} value=${metric.name} onChange=${(name) => setView({ metric: name })} />`
  );
}

/** A hook: which two of the names stand across and up in a chart, and the menus that choose them. */
export function useAxes(chart, names) {
  const [view, setView] = useView(`${useStudy().study.id} ${chart}`, { across: "", up: "" });
  const across = names.includes(view.across) ? view.across : names[0];
  const others = names.filter((name) => name !== across);
  const up = others.includes(view.up) ? view.up : others[0];
  const menus = [
    html`<${Field} label="Across" options=${names} value=${across} onChange=${(to) => setView({ across: to, up })} />`,
    html`<${Field} label="Up" options=${others} value=${up} onChange=${(to) => setView({ across, up: to })} />`,
  ];
  return { pair: [across, up], menus };
}

/** The metric and its scale. */
export function MetricChooser({ children }) {
  const { log, setView } = useStudy();
  return html`
    <div class="toolbar">
      <${MetricMenu} />${children}
      <${Field} label="Log scale" type="checkbox" value=${log} onChange=${(to) => setView({ log: to })} />
    </div>`;
}
