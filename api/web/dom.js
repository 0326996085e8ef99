// Building elements. Strings only ever become text nodes.

export const getElement = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => populateElement(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children. Arrays are flattened, and null, undefined and false omitted. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Sends `text` to screen readers through the live region. */
export function announceStatus(text) {
  getElement("announcer").textContent = text;
}

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style")
      Object.assign(element.style, value); // the security policy forbids the attribute
    else if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}
