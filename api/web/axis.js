// A logarithmic axis of time.

const TICKS = [
  [1e-4, "0.1 ms"],
  [1e-3, "1 ms"],
  [1e-2, "10 ms"],
  [0.1, "0.1 s"],
  [1, "1 s"],
  [10, "10 s"],
  [60, "1 min"],
  [600, "10 min"],
  [3600, "1 h"],
  [36000, "10 h"],
  [604800, "1 wk"],
];

/** The shortest axis between ticks that contains `times`. `scale` maps seconds to a position from 0 to 1. */
export function createTimeAxis(times, maxTicks) {
  const [minimum, maximum] = [Math.min(...times), Math.max(...times)];
  const first = Math.max(
    0,
    TICKS.slice(0, -1).findLastIndex(([seconds]) => seconds <= minimum),
  );
  const last = TICKS.findIndex(([seconds], index) => index > first && seconds >= maximum);
  const ticks = TICKS.slice(first, last < 0 ? undefined : last + 1);
  const [low, high] = [ticks[0][0], ticks.at(-1)[0]];
  const scale = (seconds) => Math.min(1, Math.max(0, Math.log(seconds / low) / Math.log(high / low)));
  const stride = Math.ceil(ticks.length / maxTicks);
  return { scale, ticks: ticks.map(([seconds, label], index) => ({ position: scale(seconds), label: index % stride ? "" : label })) };
}
