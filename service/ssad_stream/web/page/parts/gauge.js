// A score against its threshold and against a typical score. Models differ in scale, so those two fix the axis.

import { h } from "../dom.js";
import { score as written } from "../format.js";

const TYPICAL_AT = 0.12;
const THRESHOLD_AT = 0.62;

export function gauge({ score, threshold, model }, typical) {
  if (threshold == null) return h("div.score", h("b", written(score)), h("small", "score"));
  const known = typical != null && typical < threshold;
  const beyond = (score - threshold) / (known ? threshold - typical : Math.abs(threshold) || 1);
  const at =
    THRESHOLD_AT + (beyond > 0 ? (1 - THRESHOLD_AT) * Math.tanh(beyond) : (THRESHOLD_AT - TYPICAL_AT) * beyond);
  const tick = (place, words) => h("small", { style: `--at: ${place}` }, words);
  return h(
    "div.score",
    { class: score > threshold && "flagged" },
    h("div", h("b", written(score)), h("small", `${score > threshold ? "flagged" : "not flagged"} by model ${model}`)),
    h(
      "div.gauge",
      { style: `--threshold: ${THRESHOLD_AT}` },
      h("i", { style: `--at: ${Math.max(at, 0)}` }),
      known && tick(TYPICAL_AT, `typical ${written(typical)}`),
      tick(THRESHOLD_AT, `threshold ${written(threshold)}`),
    ),
  );
}
