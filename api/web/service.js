// Calling the service.

import { readLineBatches } from "./lines.js";
import { getToken, replaceToken } from "./token.js";

/** An error response from the service or a proxy. `status` is 0 if there was no response. Only the service sends a `code`. */
export class Problem extends Error {
  constructor({ status, detail, code, line, option }, retryAfter = null) {
    super(detail);
    Object.assign(this, { status, code, line, option, retryAfter });
  }
}

export const fetchModels = async () => (await sendRequest("models", {})).json();

export async function fetchExample(name) {
  return new File([await (await sendRequest(`static/examples/${name}`, {})).blob()], name);
}

export async function fetchPrediction(file, options, signal) {
  return (await postInstance("predict", file, { ...options, explain: true }, "application/json", signal)).json();
}

/** Yields the [name, data] of each event up to the result. Aborting closes the connection, which ends the solve. */
export async function* streamSolve(file, options, signal) {
  const response = await postInstance("solve", file, options, "text/event-stream", signal);
  try {
    for await (const [name, data] of readEvents(response.body)) {
      if (name === "error") throw new Problem(data);
      yield [name, data];
      if (name === "result") return;
    }
  } catch (error) {
    if (error instanceof Problem || signal.aborted) throw error;
    // Any other error means a truncated stream.
  }
  throw new Problem({ status: 0, detail: "The connection closed before the solve ended." });
}

// EventSource can neither post nor send a token.
async function* readEvents(stream) {
  let name;
  for await (const lines of readLineBatches(stream)) {
    for (const line of lines) {
      if (line.startsWith("event:")) name = line.slice("event:".length).trim();
      if (line.startsWith("data:")) yield [name, parseJson(line.slice("data:".length))];
    }
  }
}

/** A float would round an integer of 16 digits, such as a bid's id. A reviver is slow, so only such replies get one. */
export function parseJson(text) {
  const preserveDigits = (key, value, { source }) => (/^-?\d{16,}$/.test(source) ? JSON.rawJSON(source) : value);
  return JSON.parse(text, JSON.rawJSON && /[[,:]\s*-?\d{16}/.test(text) ? preserveDigits : undefined);
}

function postInstance(route, file, options, accept, signal) {
  const headers = { Accept: accept, "Content-Type": "application/octet-stream" };
  return sendRequest(`${route}?${new URLSearchParams(options)}`, { method: "POST", body: file, headers, signal });
}

async function sendRequest(target, init) {
  const token = getToken();
  // A header holds bytes, and the service compares them with the token's UTF-8.
  const credentials = token && { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` };
  const response = await fetch(target, { ...init, headers: { ...init.headers, ...credentials } }).catch((error) => {
    if (init.signal?.aborted) throw error;
    const hint = init.body ? " If the file has changed since you chose it, choose it again." : "";
    throw new Problem({ status: 0, detail: `The server cannot be reached, or it closed the connection.${hint}` });
  });
  if (response.ok) return response;
  if (response.status === 401) {
    await replaceToken(token);
    return sendRequest(target, init);
  }
  const body = await response.json().catch(() => null); // a proxy's errors are not JSON
  const detail = body?.detail ?? `The reply was ${response.status} ${response.statusText}`;
  throw new Problem({ ...body, status: response.status, detail }, response.headers.get("Retry-After"));
}
