// Numbers and names formatted for display.

import { KINDS } from "./declarations.js";

const TIME_UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];

// Constructing a NumberFormat is slow, and tables format many numbers.
const formats = [1, 2, 3, 4, 5, 6].map((digits) => new Intl.NumberFormat("en", { maximumSignificantDigits: digits }));

export const getKindTitle = (kind) => KINDS[kind]?.title ?? kind;

export const formatLabel = (name) => name.replaceAll("_", " ").replace(/\b(cdcl|dpll|lp)\b|^./g, (start) => start.toUpperCase());

/** The service names a probe `probe:GROUP`. */
export const formatSolver = (name) => name.replace(/^probe:(.+)/, "the $1 probe (a short search that runs while the instance is measured)");

export const formatInteger = (value) => value.toLocaleString("en");

export const formatCount = (value, noun) => `${formatInteger(value)} ${noun}${value === 1 ? "" : "s"}`;

export function formatNumber(value, digits = 3) {
  const size = Math.abs(value);
  return size && (size < 1e-4 || size >= 1e12) ? value.toExponential(1) : formats[digits - 1].format(value);
}

/** Groups the digits of an exact decimal string, which a float might round. */
export const formatDecimal = (text) => text.replace(/\d+/, (integerPart) => BigInt(integerPart).toLocaleString("en"));

export function formatDuration(seconds) {
  if (seconds < 0.995) return `${formatNumber(seconds * 1000, 2)}\u00a0ms`;
  const [size, unit] = TIME_UNITS.find(([size]) => seconds >= 2 * size) ?? TIME_UNITS.at(-1);
  return `${formatNumber(seconds / size, seconds / size < 100 ? 2 : 3)}\u00a0${unit}`;
}

/** A forecast is never certain, so rounding must not make it look so. */
export function formatProbability(probability) {
  if (probability > 0.99) return "over 99%";
  return probability < 0.01 ? "under 1%" : formatPercent(probability);
}

export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

export function formatBytes(size) {
  const power = Math.min(3, Math.floor(Math.log10(size || 1) / 3));
  return `${formatNumber(size / 1000 ** power)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

/** The interval from p10 to p90, where a null quantile lies past the horizon. */
export function formatInterval({ p10_s, p90_s }) {
  if (p10_s === null) return "past the horizon";
  return p90_s === null ? `${formatDuration(p10_s)} or more` : `${formatDuration(p10_s)} to ${formatDuration(p90_s)}`;
}
