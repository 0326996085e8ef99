// Prompting for the server's token, and storing it until the tab closes.

import { getElement } from "./dom.js";
import { readSessionItem, writeSessionItem } from "./storage.js";

let token = readSessionItem("token");
let pendingPrompt = null;

export const getToken = () => token;

/** Resolves once there is a token other than `rejectedToken`. Concurrent requests share one prompt. */
export async function replaceToken(rejectedToken) {
  if (token === rejectedToken) await (pendingPrompt ??= promptForToken());
}

function promptForToken() {
  const form = getElement("token-form");
  const input = getElement("token");
  form.hidden = false;
  getElement("token-note").textContent = token ? "That token is wrong." : "It is kept until you close this tab.";
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      token = input.value.trim();
      writeSessionItem("token", token); // if this fails, the token lasts until a reload
      form.reset();
      form.hidden = true;
      pendingPrompt = null;
      resolve();
    };
  });
}
