// When trials ran.

import * as format from "../lib/format.js";
import { countAxis } from "./axes.js";

const STATES = {
  completed: ["blue", "circle"],
  running: ["orange", "triangle-right"],
  failed: ["red", "x"],
  stopped: ["green", "triangle-up"],
  expired: ["grey", "square-open"],
  cancelled: ["grey", "circle-open"],
};

/** Plotly knows no time zones, so it is given the wall clock's reading. */
const wallClock = (time) =>
  new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, -1);

export const timelineFigure = ({ trials }, colours) => {
  if (!trials.length) return "No trials yet.";
  const started = trials.filter((trial) => trial.started_at);
  if (!started.length)
    return "None of the latest trials was handed out by this server, so none has times.";
  const size = started.length > 40 ? 6 : 9;
  const data = Object.entries(STATES).map(([state, [colour, symbol]]) => {
    const spans = started
      .filter((trial) => trial.state === state)
      .map((trial) => ({
        number: trial.number,
        from: new Date(trial.started_at),
        to: state === "running" ? new Date() : new Date(trial.finished_at ?? trial.updated_at),
      }));
    const thrice = (read) => spans.flatMap((span) => Array(3).fill(read(span)));
    return {
      type: "scatter",
      mode: "lines+markers",
      name: state[0].toUpperCase() + state.slice(1),
      x: spans.flatMap((span) => [wallClock(span.from), wallClock(span.to), null]),
      y: thrice((span) => span.number),
      line: { color: colours[colour], width: size / 3 },
      marker: {
        symbol,
        size: spans.flatMap(() => [size / 2, size, 0]),
        opacity: 1,
        line: { width: symbol.endsWith("open") ? 1 : 0 },
      },
      customdata: thrice((span) => span.number),
      hovertext: thrice(
        (span) =>
          `<b>Trial ${span.number}</b><br>${state}, ${format.duration(Math.max(span.to.getTime() - span.from.getTime(), 0) / 1000)}`,
      ),
      hoverinfo: "text",
    };
  });
  const layout = {
    showlegend: true,
    xaxis: { type: "date" },
    yaxis: countAxis("Trial", trials.length),
  };
  return { data: data.filter((trace) => trace.x.length), layout };
};
