// A solve while it runs.

import { renderStat, renderStats } from "./components.js";
import { getElement, setChildren } from "./dom.js";
import { formatDecimal, formatDuration, formatInterval, formatLabel, formatNumber, formatPercent } from "./format.js";

const STAGES = { queue: "Waiting for a worker", read: "Reading the file", features: "Measuring the instance", solve: "Running" };

/** The argument is a progress event, or undefined before the first. */
export function showProgress({ stage, solver, elapsed_s = 0, remaining, share_done = null, summary } = {}) {
  const activity = stage ? (STAGES[stage] ?? stage) : "Sending the file";
  getElement("run-facts").textContent = stage === "solve" && solver ? `${activity} ${solver}` : activity;

  const bar = getElement("progress-bar");
  bar.ariaValueNow = share_done === null ? null : Math.round(100 * share_done);
  bar.firstElementChild.style.width = share_done === null ? "" : `${100 * share_done}%`;

  const remainingText = remaining?.p50_s == null ? "unknown" : `about ${formatDuration(remaining.p50_s)}`;
  setChildren(
    getElement("progress-stats"),
    renderStats(
      renderStat("Elapsed", `${elapsed_s.toFixed(1)} s`, share_done !== null && `${formatPercent(share_done)} done`),
      renderStat("Remaining", remainingText, remaining?.p10_s != null && `likely ${formatInterval(remaining)}`),
      Object.entries(summary ?? {}).map(([name, value]) => value !== null && renderStat(formatLabel(name), formatSummaryValue(value))),
    ),
  );
}

const formatSummaryValue = (value) => (typeof value === "number" ? formatNumber(value) : formatDecimal(String(value)));
