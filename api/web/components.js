// Components that several views share.

import { html, setChildren } from "./dom.js";
import { formatInteger } from "./format.js";

export const renderCard = (title, note, ...content) =>
  html("section", { class: "card" }, html("div", {}, html("h2", {}, title), renderNote(note)), content);

export const renderNote = (text) => html("p", { class: "secondary" }, text);

export const renderStats = (...items) => html("dl", { class: "stats" }, items);

export const renderStat = (label, value, note) =>
  html("div", {}, html("dt", {}, label), html("dd", {}, value), note && html("dd", { class: "secondary" }, note));

export const renderWarnings = (texts) =>
  texts.length > 0 &&
  html(
    "ul",
    { class: "warnings" },
    texts.map((text) => html("li", {}, text)),
  );

/** `labels` maps each key's class to its text. An entry without a text is omitted. */
export const renderLegend = (labels) =>
  html(
    "ul",
    { class: "legend" },
    Object.entries(labels).map(([name, text]) => (text ? html("li", {}, html("span", { class: `key ${name}` }), text) : null)),
  );

export const renderMeter = (fraction) =>
  html("div", { class: "meter", "aria-hidden": true }, html("span", { style: { width: `${100 * fraction}%` } }));

/** `columns` maps each title to its cells' class. The first cell of a row is its header. */
export function renderTable(columns, rows) {
  const classes = Object.values(columns);
  const renderCell = (content, index) => html(index ? "td" : "th", { class: classes[index], scope: index ? null : "row" }, content);
  const titles = Object.keys(columns).map((title, index) => html("th", { class: classes[index], scope: "col" }, title));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, titles)),
    html(
      "tbody",
      {},
      rows.map((row) => html("tr", {}, row.map(renderCell))),
    ),
  );
}

/** Shows a page of a list at a time, since an answer may have millions of items. */
export function renderPaginated(items, pageSize, render) {
  if (items.length <= pageSize) return render(items);
  const pageCount = Math.ceil(items.length / pageSize);
  const body = html("div", {});
  const rangeLabel = html("span", { class: "secondary", role: "status" });
  const page = html("input", { type: "number", min: 1, max: pageCount, "aria-label": "Page", onchange: () => changePage(0) });
  const renderButton = (label, step) => html("button", { type: "button", onclick: () => changePage(step) }, label);

  function changePage(step) {
    page.value = Math.min(pageCount, Math.max(1, Math.floor(page.value) + step));
    const start = (page.value - 1) * pageSize;
    const shown = items.slice(start, start + pageSize);
    setChildren(body, render(shown));
    rangeLabel.textContent = `${formatInteger(start + 1)} to ${formatInteger(start + shown.length)} of ${formatInteger(items.length)}`;
  }

  changePage(0);
  return html(
    "div",
    {},
    body,
    html("div", { class: "actions pager" }, rangeLabel, renderButton("Previous", -1), page, renderButton("Next", 1)),
  );
}
