// Each solver's interval on a log time axis. It is a table, for screen readers and narrow screens.

import { createTimeAxis } from "./axis.js";
import { renderLegend } from "./components.js";
import { html } from "./dom.js";
import { formatDuration, formatInterval, formatProbability } from "./format.js";

export const formatMedian = ({ p50_s }, horizon_s) => (p50_s === null ? `over ${formatDuration(horizon_s)}` : formatDuration(p50_s));

export function formatDeadlineProbability({ p_within_deadline: exact, p_within_deadline_at_least: lowerBound }) {
  if (exact != null) return formatProbability(exact);
  if (lowerBound > 0.99) return formatProbability(lowerBound);
  return lowerBound >= 0.01 ? `≥\u00a0${Math.floor(100 * lowerBound)}%` : "unknown";
}

export function renderIntervalChart({ solvers, chosen_solver, settled_by, horizon_s }, deadline_s) {
  const quantiles = solvers.flatMap(({ p10_s, p50_s, p90_s }) => [p10_s, p50_s, p90_s]);
  // A bar that passes the horizon needs room to fade out.
  const times = [...quantiles.map((time) => time ?? 2 * horizon_s), deadline_s, quantiles.includes(null) && horizon_s];
  const axis = createTimeAxis(times.filter(Boolean), 5);
  const horizon = axis.scale(horizon_s);
  const renderMark = (name, from, to = from, text = "") =>
    html("span", { class: name, style: { left: `${100 * from}%`, width: to > from ? `${100 * (to - from)}%` : "" } }, text);

  const renderTrack = ({ p10_s, p50_s, p90_s }) => [
    horizon < 1 && renderMark("past-horizon", horizon, 1),
    axis.ticks.map(({ position }) => renderMark("gridline", position)),
    deadline_s && renderMark("deadline", axis.scale(deadline_s)),
    renderMark(p90_s === null ? "bar open" : "bar", axis.scale(p10_s ?? horizon_s), p90_s === null ? 1 : axis.scale(p90_s)),
    p50_s !== null && renderMark("median", axis.scale(p50_s)),
  ];

  const renderRow = (solver) => {
    const isChosen = solver.name === chosen_solver && !settled_by;
    const tag = solver.installed === false ? "not installed" : isChosen && "chosen";
    return html(
      "tr",
      { class: isChosen ? "chosen" : null },
      html("th", { scope: "row" }, solver.name, tag && [" ", html("span", { class: "tag" }, tag)]),
      html(
        "td",
        { class: "track", title: formatInterval(solver) },
        renderTrack(solver),
        html("span", { class: "visually-hidden" }, formatInterval(solver)),
      ),
      html("td", { class: "number" }, formatMedian(solver, horizon_s)),
      deadline_s && html("td", { class: "number" }, formatDeadlineProbability(solver)),
    );
  };

  const titles = html(
    "tr",
    {},
    html("th", { scope: "col" }, "Solver"),
    html(
      "th",
      { scope: "col", class: "track", "aria-label": "p10 to p90" },
      axis.ticks.map(({ position, label }) => renderMark("tick", position, position, label)),
    ),
    html("th", { scope: "col", class: "number" }, "Median"),
    deadline_s && html("th", { scope: "col", class: "number" }, "In time"),
  );
  return [
    html("table", { class: "intervals" }, html("thead", {}, titles), html("tbody", {}, solvers.map(renderRow))),
    renderLegend({
      bar: "Four runs in five",
      median: "Median",
      deadline: deadline_s && "Deadline",
      "past-horizon": horizon < 1 && `No evidence past ${formatDuration(horizon_s)}`,
    }),
  ];
}
