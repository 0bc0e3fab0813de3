// A rate over the last minutes, from zero up.

import { h } from "../dom.js";
import { plural } from "../format.js";

export function trend(rates, name) {
  if (rates.length < 2) return null;
  const start = rates[0].time;
  const seconds = rates.at(-1).time - start;
  const top = Math.max(...rates.map((rate) => rate[name])) || 1;
  const line = rates
    .map((rate) => `${(100 * (rate.time - start)) / seconds},${100 - (90 * rate[name]) / top}`)
    .join(" ");
  const span = seconds < 90 ? plural(Math.round(seconds), "second") : plural(Math.round(seconds / 60), "minute");
  return h(
    "svg.trend",
    { class: name, viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img" },
    h("title", `The last ${span}`),
    h("polygon", { points: `0,100 ${line} 100,100` }),
    h("polyline", { points: line }),
  );
}
