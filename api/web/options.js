// The options form. Its fields have the names of the query parameters.

import { KIND_OPTIONS, KINDS } from "./declarations.js";
import { getElement, html, setChildren } from "./dom.js";
import { Problem } from "./service.js";

const form = getElement("options");
const fields = form.elements;

/** The options that define the instance. None may carry over to the next file. */
export const INSTANCE_OPTIONS = ["kind", ...KIND_OPTIONS.map(({ name }) => name)];

const renderChoice = ([value, label]) => html("option", { value }, label);

export function addKindFields() {
  fields.kind.append(...Object.entries(KINDS).map(([name, { title }]) => renderChoice([name, title])));
  for (const option of KIND_OPTIONS) {
    getElement("more-fields").append(html("label", { class: "full-width", title: option.description }, option.label, renderField(option)));
  }
}

function renderField({ name, choices, number_range }) {
  if (!number_range) return html("select", { name }, [["", "not set"], ...Object.entries(choices)].map(renderChoice));
  const { minimum, maximum, is_integer } = number_range;
  return html("input", { name, type: "number", min: minimum, max: maximum, step: is_integer ? 1 : "any", placeholder: "not set" });
}

// FormData would omit the fields while they are disabled.
export const readOptions = () => Object.fromEntries([...fields].filter(({ value }) => value).map(({ name, value }) => [name, value]));

/** Throws the service's kind of error for the first field that breaks its own constraints. */
export function validateOptions() {
  const field = form.querySelector(":is(input, select):invalid");
  if (field) throw new Problem({ status: 422, code: "invalid_option", option: field.name, detail: field.validationMessage });
}

/** Undefined if no field has this `name`. */
export const getOptionLabel = (name) => fields.namedItem(name)?.labels[0].firstChild.textContent;

/** Replaces the API's names in `message`, as in "the option 'gap'" and "ties=canonical", with the form's labels. */
export function replaceOptionNames(message) {
  const replaceAssignment = (match, name, value) => {
    const choice = KIND_OPTIONS.find((option) => option.name === name)?.choices?.[value];
    return choice ? `“${getOptionLabel(name)}: ${choice}”` : match;
  };
  return message
    .replace(/(\w+)=(\w+)/g, replaceAssignment)
    .replace(/(?<=the option )'?(\w+)'?/g, (match, name) => (getOptionLabel(name) ? `“${getOptionLabel(name)}”` : match))
    .replace(/(?<=the kind )\w+/g, (name) => (KINDS[name] ? `“${KINDS[name].title}”` : name));
}

/** Marks and reveals the field `name`, and unmarks the others. Null unmarks all. */
export function markInvalidOption(name) {
  for (const field of fields) field.ariaInvalid = field.name === name ? "true" : null;
  if (getElement("more-options").querySelector("[aria-invalid]")) getElement("more-options").open = true;
}

export function resetOptions(values) {
  setSolverChoices([]);
  for (const name of INSTANCE_OPTIONS) fields[name].value = values[name] ?? "";
}

export function setOption(name, value) {
  fields[name].value = value;
  fields[name].dispatchEvent(new Event("change", { bubbles: true }));
}

export function onOptionChange(listener) {
  form.addEventListener("change", (event) => listener(event.target.name));
  form.addEventListener("submit", (event) => event.preventDefault());
}

export function setOptionsDisabled(isDisabled) {
  form.querySelector("fieldset").disabled = isDisabled;
}

export function setSolverChoices(solvers) {
  const select = fields.solver;
  const selected = select.value;
  setChildren(
    select,
    select.options[0],
    solvers.map((name) => renderChoice([name, name])),
  );
  select.value = solvers.includes(selected) ? selected : "";
}
