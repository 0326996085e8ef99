// A formula's verdict and assignment.

import { renderPaginated, renderStat, renderStats } from "../components.js";
import { html } from "../dom.js";
import { formatInteger } from "../format.js";

export function renderSolution({ satisfiable, assignment, certified }) {
  if (certified === false) return renderStats(renderStat("Verdict", "Not certified", "A search found it unsatisfiable, but no proof was checked."));
  const proofNote = certified ? " The proof was checked." : "";
  if (!satisfiable) return renderStats(renderStat("Verdict", "Unsatisfiable", `No assignment makes every clause true.${proofNote}`));
  const trueCount = assignment.reduce((sum, literal) => sum + (literal > 0), 0);
  const renderChip = (literal) => html("li", { class: literal > 0 ? "true" : null }, literal);
  return [
    renderStats(
      renderStat("Verdict", "Satisfiable", "checked against every clause"),
      renderStat("True variables", formatInteger(trueCount), `of ${formatInteger(assignment.length)}`),
    ),
    renderPaginated(assignment, 200, (literals) => html("ul", { class: "chips", "aria-label": "Assignment" }, literals.map(renderChip))),
  ];
}
