// A plot of predicted against actual times.

import { createTimeAxis } from "./axis.js";
import { renderLegend } from "./components.js";
import { html, svg } from "./dom.js";
import { formatCount, formatDuration, formatInterval } from "./format.js";

const [LEFT, TOP, SIDE, WIDTH, HEIGHT] = [62, 10, 320, 404, 374];

export function renderScatterPlot(runs) {
  const axis = createTimeAxis(
    runs.flatMap(({ p50_s, actual_s }) => [p50_s ?? actual_s, actual_s]),
    8,
  );
  const [x, y] = [(position) => LEFT + SIDE * position, (position) => TOP + SIDE * (1 - position)];
  const scaleTime = (seconds) => axis.scale(seconds ?? Infinity);
  const renderLine = (name, x1, y1, x2, y2) => svg("line", { class: name, x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) });
  const renderText = (content, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, content);

  const renderPoint = (run) => {
    const position = scaleTime(run.actual_s);
    const [cx, cy] = [x(position), y(scaleTime(run.p50_s))];
    const actualText = `${run.solved ? "took" : "stopped at"} ${formatDuration(run.actual_s)}`;
    return svg(
      "g",
      { class: `point ${classifyRun(run)}`, "data-family": run.family },
      svg("title", {}, `${run.family}: forecast ${formatInterval(run)}, ${actualText}`),
      renderLine("whisker", position, scaleTime(run.p10_s), position, scaleTime(run.p90_s)),
      run.solved ? svg("circle", { cx, cy, r: 3 }) : svg("path", { d: `M${cx - 3} ${cy - 3.5}l7 3.5l-7 3.5z` }),
    );
  };

  const plot = svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Predicted against actual time, for ${formatCount(runs.length, "solve")}`,
    },
    axis.ticks.map(({ position, label }) => [
      renderLine("grid", position, 0, position, 1),
      renderLine("grid", 0, position, 1, position),
      renderText(label, { x: x(position), y: y(0) + 17 }),
      renderText(label, { x: LEFT - 7, y: y(position) + 4, "text-anchor": "end" }),
    ]),
    renderLine("diagonal", 0, 0, 1, 1),
    runs.map(renderPoint),
    renderText("Actual", { x: x(0.5), y: HEIGHT - 6 }),
    renderText("Predicted", { transform: `translate(11 ${y(0.5)}) rotate(-90)` }),
  );

  const onchange = ({ target: { value } }) => {
    for (const mark of plot.querySelectorAll(".point")) mark.classList.toggle("dimmed", value !== "" && mark.dataset.family !== value);
  };
  const families = [...new Set(runs.map(({ family }) => family))].sort();
  return html(
    "figure",
    { class: "scatter" },
    plot,
    renderLegend({ inside: "In its interval", outside: "Outside it", stopped: "Stopped, so longer" }),
    html(
      "select",
      { "aria-label": "Family to highlight", onchange },
      html("option", { value: "" }, "All families"),
      families.map((family) => html("option", { value: family }, family)),
    ),
  );
}

/** A run that was stopped is outside its interval only if it had already exceeded p90. */
function classifyRun({ p10_s, p90_s, actual_s, solved }) {
  if (actual_s > (p90_s ?? Infinity)) return "outside";
  if (!solved) return "stopped";
  return actual_s < (p10_s ?? Infinity) ? "outside" : "inside";
}
