// Strings that last until the tab closes.

// Several services may share a host, each under its own prefix.
const getKey = (name) => `hardcast ${name} ${location.pathname}`;

/** Null if there is no such item, or the browser blocks storage. */
export function readSessionItem(name) {
  try {
    return sessionStorage.getItem(getKey(name));
  } catch {
    return null;
  }
}

/** A null `text` removes the item. Returns false if the browser blocks storage, or `text` exceeds its quota. */
export function writeSessionItem(name, text) {
  try {
    sessionStorage.removeItem(getKey(name)); // so that a failed write leaves no stale value
    if (text !== null) sessionStorage.setItem(getKey(name), text);
    return true;
  } catch {
    return false;
  }
}
