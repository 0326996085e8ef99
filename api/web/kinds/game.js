// A game's equilibria.

import { renderMeter, renderNote, renderPaginated, renderStat, renderStats, renderTable } from "../components.js";
import { html } from "../dom.js";
import { formatCount, formatInteger, formatNumber } from "../format.js";

export function renderSolution(solution) {
  const { equilibria, complete } = solution;
  const notes = complete === undefined ? [] : [renderNote(complete ? "The enumeration finished." : "The enumeration did not finish.")];
  if (!equilibria?.length) return [...notes, ...renderProfile(solution)];
  const renderEquilibrium = (index) =>
    html("section", {}, html("h3", {}, `Equilibrium ${index + 1} of ${equilibria.length}`), renderProfile({ ...solution, ...equilibria[index] }));
  return [...notes, renderPaginated([...equilibria.keys()], 5, (shown) => html("div", {}, shown.map(renderEquilibrium)))];
}

function renderProfile({ strategies, payoffs, regret, max_gain, players, actions }) {
  const renderPlayer = (strategy, index) => {
    const support = [...strategy.keys()].filter((action) => strategy[action] > 0);
    const renderRow = (action) => [
      actions?.[index]?.[action] || `Action ${action + 1}`,
      renderMeter(strategy[action]),
      `${formatNumber(100 * strategy[action])}%`,
    ];
    return html(
      "section",
      {},
      html("h3", {}, players?.[index] || `Player ${index + 1}`),
      renderNote(
        `Expects ${formatNumber(payoffs[index], 6)}, and plays ${formatInteger(support.length)} of ${formatCount(strategy.length, "action")}.`,
      ),
      renderPaginated(support, 20, (shown) => renderTable({ Action: "", "": "meter-cell", Probability: "number" }, shown.map(renderRow))),
    );
  };
  const isPure = strategies.every((strategy) => strategy.includes(1));
  return [
    renderStats(
      renderStat("Strategies", isPure ? "Pure" : "Mixed"),
      renderStat("Regret", formatNumber(regret, 2), "the largest gain from deviating, as a share of the payoff scale"),
      renderStat("Largest gain", formatNumber(max_gain, 2), "from deviating, in payoff units"),
    ),
    html("div", { class: "players" }, strategies.map(renderPlayer)),
  ];
}
