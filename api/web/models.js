// The models view: each model's accuracy.

import { renderCard, renderMeter, renderNote, renderTable } from "./components.js";
import { html } from "./dom.js";
import { formatCount, formatDuration, formatNumber, formatPercent, getKindTitle } from "./format.js";
import { renderScatterPlot } from "./scatter.js";

const HELD_OUT = { instances: "New instances", families: "New families" };

// Errors are RMSE in log10 seconds.
const formatFactor = (rmse) => `×${formatNumber(10 ** rmse, 2)}`;

const MEASURES = [
  ["solve_rmse", "Typical error of a solve's forecast", formatFactor],
  ["solve_rmse_of_constant", "The same for a constant guess", formatFactor],
  ["coverage", "Solves in their interval (aim: 80%)", formatPercent],
  ["rmse", "Typical error for a solver alone", formatFactor],
  ["gap_closed", "Gap closed", formatPercent],
  ["answers_right", "Answer guessed right", formatPercent],
];

const GAP_CLOSED_NOTE =
  "Gap closed rates the choice of solvers by mean time, with a timeout counted ten times. At 0% it equals always running the solver that is best overall, and at 100% always picking each instance's fastest.";

export const renderModelCards = (models) => [
  renderNote(
    "Every figure is cross-validated: the model had not seen the instance, or its whole family. An error of ×2 means twice or half the actual time.",
  ),
  Object.values(models).map(renderModelCard),
];

function renderModelCard({ kind, model_version, instances, families, horizon_s, accuracy, held_out = [] }) {
  const familyCount = `${families.length} ${families.length === 1 ? "family" : "families"}`;
  return renderCard(
    getKindTitle(kind),
    `Model ${model_version} · ${formatCount(instances, "instance")} of ${familyCount} · evidence up to ${formatDuration(horizon_s)}`,
    html(
      "div",
      { class: "model" },
      held_out.length ? renderScatterPlot(held_out) : renderNote("This model has no held-out forecasts to plot."),
      accuracy.instances
        ? html("div", { class: "stack" }, renderMetrics(accuracy), renderSolverErrors(accuracy.instances))
        : renderNote("Its accuracy was not measured."),
    ),
  );
}

function renderMetrics(accuracy) {
  const columns = Object.fromEntries(Object.keys(accuracy).map((name) => [HELD_OUT[name] ?? name, "number"]));
  const rows = MEASURES.filter(([field]) => accuracy.instances[field] != null).map(([field, label, format]) => [
    label,
    ...Object.values(accuracy).map((scores) => (scores[field] == null ? "–" : format(scores[field]))),
  ]);
  return [renderTable({ Measure: "", ...columns }, rows), accuracy.instances.gap_closed != null && renderNote(GAP_CLOSED_NOTE)];
}

function renderSolverErrors({ rmse_by_solver }) {
  const errors = Object.entries(rmse_by_solver).sort(([, first], [, second]) => first - second);
  const largest = Math.max(1, ...Object.values(rmse_by_solver));
  const rows = errors.map(([name, rmse]) => [name, renderMeter(rmse / largest), formatFactor(rmse)]);
  return html(
    "details",
    {},
    html("summary", {}, "Error by solver"),
    renderTable({ Solver: "", "": "meter-cell", "Typical error": "number" }, rows),
  );
}
