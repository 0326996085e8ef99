// Starts the page, and switches between its views.

import { renderNote } from "./components.js";
import { getElement, setChildren } from "./dom.js";
import { renderErrorCard } from "./errors.js";
import { renderModelCards } from "./models.js";
import { fetchModels } from "./service.js";
import { initializeSolveView } from "./solve-view.js";

function showView() {
  const view = location.hash === "#models" ? "models" : "solve";
  getElement("solve-view").hidden = view !== "solve";
  getElement("models-view").hidden = view !== "models";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
}

async function loadModels() {
  setChildren(getElement("models-view"), renderNote("Loading the models…"));
  try {
    setChildren(getElement("models-view"), renderModelCards(await fetchModels()));
  } catch (error) {
    setChildren(getElement("models-view"), renderErrorCard(error, null, loadModels));
  }
}

addEventListener("hashchange", showView);
showView();
initializeSolveView();
loadModels(); // immediately, so that the token prompt precedes a large upload
