// A formula's model count.

import { renderStat, renderStats } from "../components.js";
import { formatDecimal, formatInteger } from "../format.js";

const MAX_CHARACTERS = 24;

/** A count may have any number of digits. A weighted one may have a sign, a fraction and an exponent. */
export function renderSolution({ count, relative_error: relativeError, probabilistic }) {
  const isInteger = /^\d+$/.test(count);
  const [mantissa, exponent] = count.split("e");
  const isShortened = mantissa.length > MAX_CHARACTERS;
  let text;
  if (isInteger) {
    text = isShortened ? `${count[0]}.${count.slice(1, 4)}… × 10^${count.length - 1}` : formatDecimal(count);
  } else {
    const digits = isShortened ? mantissa.replace(/(\.\d{12})\d+/, "$1…") : mantissa;
    text = exponent ? `${digits} × 10^${Number(exponent)}` : digits;
  }
  const notes = [
    isShortened && `The download has all ${isInteger ? `${formatInteger(count.length)} ` : ""}digits.`,
    relativeError && `Rounded, with a relative error of at most ${relativeError}.`,
    probabilistic && "Probabilistic: a hash collision in the solver's cache could have changed it.",
  ];
  return renderStats(renderStat(isInteger ? "Models" : "Weighted count", text, notes.filter(Boolean).join(" ")));
}
