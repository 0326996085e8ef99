// Comparing the results of solves of one instance.

export const isProven = ({ status }) => ["solved", "within_gap", "infeasible"].includes(status);

/** `earlier` may be null. A tie selects `latest`. */
export function selectBestResult(earlier, latest) {
  if (!earlier?.solution || isProven(latest)) return latest;
  return !latest.solution || isProven(earlier) || getScore(earlier.solution) > getScore(latest.solution) ? earlier : latest;
}

/** Higher is better. NaN for a solution that has no objective. */
function getScore({ revenue, cost, color_count, equilibria, complete, payoffs, regret }) {
  // Only a game with equilibria=all or max_welfare has `complete`.
  if (complete !== undefined) return equilibria?.length ?? payoffs.reduce((sum, payoff) => sum + payoff, 0);
  return Number(revenue ?? -(cost ?? color_count ?? regret));
}
