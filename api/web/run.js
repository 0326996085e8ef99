// A solve, from the request to the answer or a cancel, and the instance's best answer.

import { renderNote, renderWarnings } from "./components.js";
import { appendSample, renderConvergencePlot } from "./convergence.js";
import { announceStatus, getElement, html, setChildren } from "./dom.js";
import { formatDuration, formatInterval, formatSolver } from "./format.js";
import { showProgress } from "./progress.js";
import { isProven, selectBestResult } from "./results.js";
import { parseJson, streamSolve } from "./service.js";
import { renderSolution } from "./solution.js";
import { readSessionItem, writeSessionItem } from "./storage.js";

const STATUS_TITLES = {
  solved: "Solved",
  within_gap: "Solved within the gap",
  infeasible: "Infeasible",
  timeout: "Out of time",
  memory_limit: "Out of memory",
  failed: "Every solver failed",
  cancelled: "Cancelled",
  interrupted: "Interrupted",
};

// Of the selected instance: the best result of the solves that have ended, and the partial result of the running one.
let fileName = null;
let bestResult = null;
let runningResult = null;

/** Shows the answer that this tab had when it left the page, and saves the answer when it leaves again. */
export function initializeRun() {
  addEventListener("pagehide", saveAnswer);
  addEventListener("beforeunload", (event) => {
    if (!saveAnswer()) event.preventDefault(); // the browser asks for confirmation
  });
  const saved = readSessionItem("answer");
  if (!saved) return;
  ({ fileName, bestResult } = parseJson(saved));
  showEnd(bestResult);
  getElement("answer-origin").textContent = `The answer for ${fileName}. To solve it again, choose the file again.`;
}

/** Returns false if there is a solution and it could not be stored. */
function saveAnswer() {
  const result = runningResult ? selectBestResult(bestResult, runningResult) : bestResult;
  const text = result?.solution ? JSON.stringify({ fileName, bestResult: result }) : null;
  return writeSessionItem("answer", text) || text === null;
}

export function discardAnswer() {
  bestResult = runningResult = null;
  writeSessionItem("answer", null);
  getElement("run").hidden = true;
}

/** Rethrows the error that stopped the solve, after showing the best answer. `discardSignal` aborts it silently. */
export async function runSolve(file, options, discardSignal) {
  const cancelController = new AbortController();
  const signal = AbortSignal.any([discardSignal, cancelController.signal]);
  const result = { kind: null, status: "interrupted", solver: null, elapsed_s: 0, solution: null, prediction: null, warnings: [] };
  const samples = [];
  let hasStarted = false;
  fileName = file.name;
  runningResult = result;
  // Scrolling can move Cancel under the second click of a double click on Solve.
  getElement("cancel").onclick = ({ detail: clickCount }) => clickCount > 1 || cancelController.abort();
  showStart();
  try {
    for await (const [name, data] of streamSolve(file, options, signal)) {
      hasStarted = true;
      if (name === "result") Object.assign(result, data);
      if (name === "prediction") result.prediction = { chosen_solver: data.chosen_solver, runtime: data.runtime };
      if (name === "progress") {
        mergeProgress(result, data);
        showProgress(data);
      }
      appendSample(samples, data.elapsed_s, data.summary ?? data.solution);
      setChildren(getElement("convergence"), renderConvergencePlot(samples));
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    result.status = "cancelled";
  } finally {
    if (!discardSignal.aborted) {
      runningResult = null;
      bestResult = selectBestResult(bestResult, result);
      if (hasStarted || signal.aborted) showEnd(result);
      else if (bestResult.solution) showEnd(bestResult);
      else getElement("run").hidden = true;
    }
  }
}

function mergeProgress(result, { kind, elapsed_s, solver, solution, summary }) {
  result.elapsed_s = elapsed_s;
  if (solution) Object.assign(result, { kind, solution, solver });
  // A bound can tighten without a new solution.
  if (result.solution) Object.assign(result.solution, summary);
}

function showStart() {
  showRunState("Solving", true);
  if (!bestResult?.solution) setChildren(getElement("answer"));
  getElement("answer-origin").textContent = bestResult?.solution ? "The answer of an earlier solve:" : "";
  showProgress();
  setChildren(getElement("convergence"));
  getElement("run-title").focus({ preventScroll: true }); // not Cancel, which a repeated Enter would press
  getElement("run").scrollIntoView({ block: "nearest" });
}

function showEnd(latestResult) {
  const { status, solver, elapsed_s, prediction } = latestResult;
  const hadFocus = document.activeElement === getElement("cancel");
  showRunState(STATUS_TITLES[status] ?? status, false);
  getElement("run").dataset.status = status;
  const forecast = prediction?.runtime.p10_s != null && `forecast ${formatInterval(prediction.runtime)}`;
  getElement("run-facts").textContent = [`After ${formatDuration(elapsed_s)}`, solver && formatSolver(solver), forecast].filter(Boolean).join(" · ");
  getElement("answer-origin").textContent = latestResult === bestResult ? "" : "This solve found no better answer than an earlier one:";
  getElement("download").onclick = downloadBestResult;
  const { kind, solution, warnings } = bestResult;
  const failures = (latestResult.attempts ?? [])
    .filter(({ outcome }) => !["solved", "timeout"].includes(outcome) && !isProven(latestResult))
    .map(({ solver, outcome }) => `${solver}: ${outcome.replaceAll("_", " ")}`);
  setChildren(
    getElement("answer"),
    solution && !isProven(bestResult) && html("p", {}, "This is the best answer found so far. A better one may exist."),
    solution ? renderSolution(kind, solution) : renderNote("No answer was found by then."),
    renderWarnings([...failures, ...warnings]),
  );
  if (hadFocus) getElement("run-title").focus({ preventScroll: true });
}

function showRunState(title, isRunning) {
  getElement("run").hidden = false;
  delete getElement("run").dataset.status;
  getElement("run-title").textContent = title;
  getElement("cancel").hidden = getElement("progress").hidden = !isRunning;
  getElement("download").hidden = !bestResult?.solution;
  announceStatus(title);
}

function downloadBestResult() {
  const href = URL.createObjectURL(new Blob([JSON.stringify(bestResult), "\n"], { type: "application/json" }));
  html("a", { href, download: `${fileName}.answer.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // the browser may read it only after a dialog
}
