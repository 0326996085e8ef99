// A plot of a solve's best value and bound over time.

import { renderLegend } from "./components.js";
import { html, svg } from "./dom.js";
import { formatDuration, formatLabel, formatNumber } from "./format.js";

const [LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT, WIDTH, HEIGHT] = [70, 10, 400, 120, 480, 154];
const BOUND_NAMES = { revenue: "upper_bound", cost: "lower_bound", color_count: "lower_bound" };

/** Appends to `samples`, if `fields` (a summary or a solution) has a value with a bound. */
export function appendSample(samples, elapsed_s, fields) {
  const valueName = Object.keys(BOUND_NAMES).find((name) => fields?.[name] != null && fields[BOUND_NAMES[name]] != null);
  if (!valueName) return;
  const sample = { elapsed_s, valueName, value: Number(fields[valueName]), bound: Number(fields[BOUND_NAMES[valueName]]) };
  // Of a sequence of equal samples only the first and the last are drawn.
  const isUnchanged = ({ value, bound }) => value === sample.value && bound === sample.bound;
  if (samples.length > 1 && samples.slice(-2).every(isUnchanged)) samples.pop();
  samples.push(sample);
}

/** Null for fewer than two `samples`. */
export function renderConvergencePlot(samples) {
  if (samples.length < 2) return null;
  const { elapsed_s: end_s, valueName } = samples.at(-1);
  const values = samples.flatMap(({ value, bound }) => [value, bound]);
  const [minimum, maximum] = [Math.min(...values), Math.max(...values)];
  const scaleTime = (seconds) => LEFT + (PLOT_WIDTH * seconds) / end_s;
  const scaleValue = (value) => TOP + (PLOT_HEIGHT * (maximum - value)) / (maximum - minimum || 1);
  const renderSeries = (name) => {
    const steps = samples.map((sample) => `H${scaleTime(sample.elapsed_s)}V${scaleValue(sample[name])}`);
    return svg("path", { class: `series ${name}`, d: `M${scaleTime(samples[0].elapsed_s)} ${scaleValue(samples[0][name])}${steps.join("")}` });
  };
  const renderValueTick = (value) => [
    svg("path", { class: "grid", d: `M${LEFT} ${scaleValue(value)}h${PLOT_WIDTH}` }),
    svg("text", { x: LEFT - 7, y: scaleValue(value) + 4, "text-anchor": "end" }, formatNumber(value, 6)),
  ];
  const renderTimeTick = (seconds, anchor) =>
    svg("text", { x: scaleTime(seconds), y: HEIGHT - 6, "text-anchor": anchor }, seconds ? formatDuration(seconds) : "0");
  const labels = { value: formatLabel(valueName), bound: formatLabel(BOUND_NAMES[valueName]) };
  return html(
    "figure",
    { class: "convergence" },
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${labels.value} and ${labels.bound.toLowerCase()} over time` },
      [minimum, maximum].map(renderValueTick),
      [renderTimeTick(0, "start"), renderTimeTick(end_s / 2, "middle"), renderTimeTick(end_s, "end")],
      ["bound", "value"].map(renderSeries),
    ),
    renderLegend(labels),
  );
}
