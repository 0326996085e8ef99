// Showing an error with its line of the file, or prompting for the option that resolves it.

import { renderNote } from "./components.js";
import { KIND_OPTIONS, KINDS } from "./declarations.js";
import { html } from "./dom.js";
import { openDecompressed, readLineBatches } from "./lines.js";
import { getOptionLabel, replaceOptionNames, setOption } from "./options.js";

const CONTEXT_LINES = 2;
const MAX_LINE_LENGTH = 300;

const TITLES = {
  0: "No reply from the server",
  408: "The upload was too slow",
  413: "This instance is too large",
  422: "This cannot be read",
  429: "The server is busy",
};

// The errors that setting an option resolves.
const PROMPT_CODES = ["option_required", "truncated_file"];
const KIND_PROMPT = {
  name: "kind",
  prompt: "What kind of problem is this?",
  choices: Object.fromEntries(Object.entries(KINDS).map(([name, { title }]) => [name, title])),
};

/** `retry` gets a button only if the same request may succeed later. */
export function renderErrorCard(error, file, retry) {
  const { code, line, option } = error;
  const question = PROMPT_CODES.includes(code) && [KIND_PROMPT, ...KIND_OPTIONS].find(({ name, prompt }) => prompt && name === option);
  const renderButton = (label, onclick) => html("button", { type: "button", onclick }, label);
  const buttons = question
    ? Object.entries(question.choices).map(([value, label]) => renderButton(label, () => setOption(option, value)))
    : retry && ![413, 415, 422].includes(error.status) && [renderButton("Try again", retry)];
  const invalidLabel = code === "invalid_option" && (getOptionLabel(option) ?? option);
  const title = invalidLabel ? `Invalid option: ${invalidLabel}` : (TITLES[error.status] ?? "Something went wrong");
  const message = html(
    "p",
    {},
    (invalidLabel ? replaceOptionNames(error.message) : error.message).replace(/^./, (first) => first.toUpperCase()),
  );
  if (file && line) {
    renderExcerpt(file, line).then(
      (lines) => lines && message.after(lines),
      () => {},
    ); // the excerpt is optional
  }
  return html(
    "section",
    { class: question ? "card prompt" : "card failed", role: "alert" },
    html("h2", {}, question ? question.prompt : title),
    message,
    error.retryAfter && renderNote(`It expects to have room in ${error.retryAfter} s.`),
    buttons && html("div", { class: "actions" }, buttons),
  );
}

async function renderExcerpt(file, errorLine) {
  const stream = await openDecompressed(file);
  if (!stream) return null;
  const rows = [];
  let lineNumber = 0;
  reading: for await (const lines of readLineBatches(stream)) {
    for (const line of lines) {
      if (++lineNumber > errorLine + CONTEXT_LINES) break reading;
      if (lineNumber < errorLine - CONTEXT_LINES) continue;
      const text = line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line;
      const code = html(lineNumber === errorLine ? "mark" : "span", {}, text);
      rows.push(html("div", {}, html("span", { class: "secondary" }, lineNumber), code));
    }
  }
  return lineNumber >= errorLine && html("div", { class: "excerpt" }, rows);
}
