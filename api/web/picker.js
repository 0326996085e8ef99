// Choosing an instance: from the file dialog, by dropping it anywhere, or among the examples.

import { getElement, html, setChildren } from "./dom.js";
import { fetchExample } from "./service.js";

const EXAMPLES = [
  { name: "spectrum.csv", title: "Spectrum auction", note: "6 bids" },
  { name: "airport-slots.csv", title: "Airport slots", note: "430 bids, some seconds", options: { bidding: "or" } },
  { name: "queens.cnf", title: "Eight queens", note: "64 variables" },
  { name: "random-3sat.cnf", title: "Random 3-SAT", note: "290 variables" },
  { name: "penalty.nfg", title: "Penalty kick", note: "2 players" },
  { name: "queens.col", title: "Queen graph", note: "64 vertices to color" },
  { name: "dominoes.cnf", title: "Domino tilings", note: "models to count" },
];

/** `onSelect` receives a file and, for an example, its options. */
export function initializePicker(onSelect, onError) {
  const input = getElement("file");
  input.addEventListener("change", () => {
    if (input.files.length) onSelect(input.files[0]);
    input.value = ""; // so that the same file can be chosen again, after it is corrected
  });

  const setDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setDragging(true);
  });
  addEventListener("dragleave", () => setDragging(false));
  addEventListener("drop", (event) => {
    setDragging(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    onSelect(event.dataTransfer.files[0]);
  });

  const renderExample = ({ name, title, note, options }) => {
    const onclick = () => fetchExample(name).then((file) => onSelect(file, options), onError);
    return html("li", {}, html("button", { type: "button", onclick }, title, " ", html("span", { class: "secondary" }, note)));
  };
  setChildren(getElement("examples"), EXAMPLES.map(renderExample));
}
