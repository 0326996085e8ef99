// A forecast: its summary statistics, and the details below them.

import { renderCard, renderMeter, renderNote, renderStat, renderStats, renderTable, renderWarnings } from "./components.js";
import { KINDS } from "./declarations.js";
import { formatDuration, formatInterval, formatLabel, formatNumber, formatProbability, formatSolver } from "./format.js";
import { formatDeadlineProbability, formatMedian, renderIntervalChart } from "./intervals.js";

const UNFAMILIAR = "This instance is unlike those that the model was trained on, so its intervals are wider.";

export function renderForecastSummary(prediction, deadline_s) {
  const { runtime, horizon_s, settled_by, chosen_solver } = prediction;
  const question = KINDS[prediction.kind].questionName;
  const probability = prediction[`p_${question}`];
  const pastHorizon = prediction.p_within_deadline_at_least <= 0.99 && `evidence ends at ${formatDuration(horizon_s)}`;
  return [
    renderStats(
      renderStat(
        "Median time",
        formatMedian(runtime, horizon_s),
        runtime.p10_s === null ? formatInterval(runtime) : `likely ${formatInterval(runtime)}`,
      ),
      deadline_s && renderStat(`Done within ${formatNumber(deadline_s, 6)} s`, formatDeadlineProbability(prediction), pastHorizon),
      settled_by
        ? renderStat("Solver", "none needed", `settled by ${formatSolver(settled_by)}`)
        : renderStat("Solver", chosen_solver, prediction.plan.length > 1 && prediction.plan.map(formatStep).join(", ")),
      question && renderStat(formatLabel(question), settled_by ? (probability ? "yes" : "no") : formatProbability(probability)),
    ),
    renderWarnings([...(prediction.unfamiliar && !settled_by ? [UNFAMILIAR] : []), ...prediction.warnings]),
  ];
}

export const renderForecastDetails = (prediction, deadline_s) => [
  renderCard("Each solver alone", "Forecast time, on a log scale.", renderIntervalChart(prediction, deadline_s)),
  !prediction.settled_by && renderExplanation(prediction),
];

const formatStep = ({ solver, limit_s }) => (limit_s === null ? solver : `${solver} for up to ${formatDuration(limit_s)}`);

function renderExplanation({ explanation, chosen_solver }) {
  const title = "What makes it hard";
  if (!explanation.length) return renderCard(title, "No feature makes it harder than an average training instance.");
  const largest = Math.max(2, ...explanation.map(({ factor }) => factor));
  const renderRow = ({ feature, value, typical, factor }) => [
    formatLabel(feature),
    value === null ? renderNote("none") : formatNumber(value),
    formatNumber(typical),
    renderMeter(Math.log(factor) / Math.log(largest)),
    `×${formatNumber(factor)}`,
  ];
  return renderCard(
    title,
    `How much each feature slows ${chosen_solver} down, against an average training instance.`,
    renderTable(
      { Feature: "", Here: "number", Typical: "number", "": "meter-cell wide-only", Slower: "number" },
      explanation.map(renderRow),
    ),
  );
}
