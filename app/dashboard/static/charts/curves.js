// What trials reported while they ran.

import * as format from "../lib/format.js";
import { countAxis, metricAxis } from "./axes.js";
import { faded } from "./plot.js";

export const curvesFigure = ({ curves, best, metric, log }, colours) => {
  const shown = curves.filter((curve) =>
    curve.metrics[metric.name]?.some((value) => value !== null),
  );
  if (!shown.length) return "No trial has reported progress in this metric.";
  const styles = {
    Other: { color: faded(colours.grey, 0.6), width: 1, dash: "dashdot" },
    "Stopped early": { color: faded(colours.grey, 0.8), width: 1.2, dash: "dot" },
    Completed: { color: faded(colours.blue, 0.6), width: 1.5 },
    Running: { color: colours.green, width: 2, dash: "dash" },
    Best: { color: colours.orange, width: 3 },
  };
  const byState = { stopped: "Stopped early", completed: "Completed", running: "Running" };
  const kindOf = (curve) =>
    best.some((trial) => trial.number === curve.number)
      ? "Best"
      : (byState[curve.state] ?? "Other");
  const data = Object.entries(styles).flatMap(([name, line]) =>
    shown
      .filter((curve) => kindOf(curve) === name)
      .map(({ number, steps, metrics }, index) => ({
        type: "scatter",
        mode: steps.length > 1 ? "lines" : "lines+markers",
        name,
        legendgroup: name,
        showlegend: index === 0,
        x: steps,
        y: metrics[metric.name],
        connectgaps: true,
        line,
        marker: { size: 4 },
        customdata: steps.map(() => number),
        hovertext: steps.map(
          (step, at) =>
            `<b>Trial ${number}</b><br>Step ${step}: ${format.value(metrics[metric.name][at])}`,
        ),
        hoverinfo: "text",
      })),
  );
  const lastStep = Math.max(...shown.map((curve) => curve.steps.at(-1)));
  const yaxis = metricAxis(
    metric,
    log,
    data.flatMap((trace) => trace.y),
  );
  return { data, layout: { showlegend: true, xaxis: countAxis("Step", lastStep), yaxis } };
};
