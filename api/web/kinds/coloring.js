// A graph's coloring.

import { renderNote, renderPaginated, renderStat, renderStats } from "../components.js";
import { html } from "../dom.js";
import { formatInteger } from "../format.js";

export function renderSolution({ colors, color_count, lower_bound, first_vertex = 1 }) {
  const renderChip = (vertex) => html("li", {}, `${vertex + first_vertex}: ${colors[vertex]}`);
  const renderChips = (vertices) => html("ul", { class: "chips", "aria-label": "Each vertex and its color" }, vertices.map(renderChip));
  const note = color_count === lower_bound ? "the fewest possible" : `at least ${formatInteger(lower_bound)} are needed`;
  return [
    renderStats(renderStat("Colors", formatInteger(color_count), note)),
    renderNote("Each vertex and its color"),
    renderPaginated([...colors.keys()], 200, renderChips),
  ];
}
