// The solve view: it holds the selected file, and updates its forecast and solve when the options change.

import { KINDS } from "./declarations.js";
import { announceStatus, getElement, html, setChildren } from "./dom.js";
import { renderErrorCard } from "./errors.js";
import { renderForecastDetails, renderForecastSummary } from "./forecast.js";
import { formatBytes, getKindTitle } from "./format.js";
import * as options from "./options.js";
import { initializePicker } from "./picker.js";
import { discardAnswer, initializeRun, runSolve } from "./run.js";
import { fetchPrediction } from "./service.js";

let file = null;
let forecastController = new AbortController();
let solveController = new AbortController();

export function initializeSolveView() {
  const renderFormats = ({ title, formatNames }) => html("div", {}, html("dt", {}, title), html("dd", {}, formatNames));
  setChildren(getElement("formats"), Object.values(KINDS).map(renderFormats));
  options.addKindFields();
  initializePicker(selectFile, showError);
  initializeRun();
  getElement("welcome").hidden = !getElement("run").hidden;
  getElement("start").addEventListener("click", startSolve);
  options.onOptionChange((name) => {
    if (!file) return;
    if (name === "kind") options.setSolverChoices([]);
    if (options.INSTANCE_OPTIONS.includes(name)) discardSolve();
    updateForecast();
  });
}

function selectFile(selectedFile, values = {}) {
  file = selectedFile;
  location.hash = "#solve";
  forecastController.abort();
  discardSolve();
  options.resetOptions(values);
  getElement("welcome").hidden = true;
  getElement("solve-view").hidden = getElement("instance").hidden = false;
  getElement("file-name").textContent = file.name;
  getElement("file-facts").textContent = formatBytes(file.size);
  getElement("file-name").focus({ preventScroll: true });
  showForecast(null, null);
  updateForecast();
  getElement("instance").scrollIntoView({ block: "nearest" });
}

async function updateForecast() {
  forecastController.abort();
  const { signal } = (forecastController = new AbortController());
  const values = options.readOptions();
  const deadline_s = values.deadline_s && Number(values.deadline_s);
  clearError();
  getElement("start").hidden = false;
  if (!getElement("forecast").hasChildNodes())
    setChildren(getElement("forecast"), html("p", { class: "secondary loading" }, "Measuring the instance…"));
  getElement("forecast").ariaBusy = getElement("forecast-details").ariaBusy = true;
  try {
    options.validateOptions();
    const prediction = await fetchPrediction(file, values, signal);
    getElement("file-facts").textContent = `${getKindTitle(prediction.kind)} · ${formatBytes(file.size)}`;
    if (!values.solver) {
      options.setSolverChoices(
        prediction.solvers
          .filter(({ installed }) => installed !== false)
          .map(({ name }) => name)
          .sort(),
      );
    }
    showForecast(renderForecastSummary(prediction, deadline_s), renderForecastDetails(prediction, deadline_s));
    announceStatus("The forecast is ready.");
  } catch (error) {
    if (signal.aborted) return;
    showForecast(null, null);
    // A solve would get the same 422, unless only the model caused it. An option may be corrected just before a click on Solve.
    getElement("start").hidden = error.status === 422 && !["no_forecast", "invalid_option"].includes(error.code);
    showError(error, updateForecast);
  }
}

async function startSolve() {
  const { deadline_s, ...values } = options.readOptions(); // only a forecast takes a deadline
  const { signal } = (solveController = new AbortController());
  clearError();
  try {
    options.validateOptions();
    setControlsDisabled(true);
    await runSolve(file, values, signal);
  } catch (error) {
    showError(error, startSolve);
  }
  if (!signal.aborted) setControlsDisabled(false);
}

function discardSolve() {
  solveController.abort();
  discardAnswer();
  setControlsDisabled(false);
}

function setControlsDisabled(isDisabled) {
  getElement("start").disabled = isDisabled;
  options.setOptionsDisabled(isDisabled);
}

function showForecast(summary, details) {
  setChildren(getElement("forecast"), summary).ariaBusy = setChildren(getElement("forecast-details"), details).ariaBusy = false;
}

function showError(error, retry) {
  options.markInvalidOption(error.code === "invalid_option" ? error.option : null);
  setChildren(getElement("error"), renderErrorCard(error, file, retry)).scrollIntoView({ block: "nearest" });
}

function clearError() {
  // The button that was just pressed is removed too, which would lose the keyboard focus.
  if (getElement("error").contains(document.activeElement)) getElement("file-name").focus({ preventScroll: true });
  setChildren(getElement("error"));
  options.markInvalidOption(null);
}
