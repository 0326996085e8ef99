// Selecting the view of a solution by its kind.

import { renderPaginated, renderStat, renderStats } from "./components.js";
import { SOLUTION_VIEWS } from "./declarations.js";
import { html } from "./dom.js";
import { formatLabel } from "./format.js";

export const renderSolution = (kind, solution) => (SOLUTION_VIEWS[kind] ?? renderFields)(solution);

/** The fallback for a kind without a module in kinds/. */
function renderFields(solution) {
  const renderChips = (items) =>
    html(
      "ul",
      { class: "chips" },
      items.map((item) => html("li", {}, JSON.stringify(item))),
    );
  return Object.entries(solution).map(([name, value]) =>
    Array.isArray(value)
      ? [html("h3", {}, formatLabel(name)), renderPaginated(value, 200, renderChips)]
      : renderStats(renderStat(formatLabel(name), String(value))),
  );
}
