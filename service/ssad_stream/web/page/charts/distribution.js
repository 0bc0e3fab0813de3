// The window's scores against the threshold. Heights are logarithmic, or the few alerts could not be seen.

import { h } from "../dom.js";
import { count, plural, score } from "../format.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [560, 320, 40, 22, 24];
const TICK_EVERY = 5;

export function distribution({ edges, counts, threshold }) {
  const step = (WIDTH - LEFT) / counts.length;
  const floor = HEIGHT - BOTTOM;
  const most = Math.max(...counts);
  const x = (bin) => LEFT + bin * step;
  const y = (number) => floor - ((floor - TOP) * Math.log1p(number)) / Math.log1p(most);
  const first = edges.indexOf(threshold); // the first bin of alerts
  const span = (bin) =>
    bin === counts.length - 1 ? `above ${score(edges[bin])}` : `from ${score(edges[bin])} to ${score(edges[bin + 1])}`;
  return h(
    "svg.chart",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Scores against the threshold of ${score(threshold)}`,
    },
    [0, 1, 10, 100, 1000]
      .filter((number) => number <= most)
      .map((number) => [
        h("line.grid", { x1: LEFT, x2: WIDTH, y1: y(number), y2: y(number) }),
        h("text", { x: LEFT - 8, y: y(number) + 4, "text-anchor": "end" }, count(number)),
      ]),
    counts.map((number, bin) =>
      h(
        "rect.bar",
        {
          class: bin >= first && "flagged",
          x: x(bin) + 1,
          y: y(number),
          width: step - 2,
          height: floor - y(number),
          rx: 1.5,
        },
        h("title", `${plural(number, "event")} ${span(bin)}`),
      ),
    ),
    counts.map(
      (_, bin) =>
        (bin - first) % TICK_EVERY === 0 &&
        h("text", { x: x(bin), y: HEIGHT - 6, "text-anchor": "middle" }, score(edges[bin])),
    ),
    counts.at(-1) > 0 &&
      h("text", { x: WIDTH, y: y(counts.at(-1)) - 6, "text-anchor": "end" }, span(counts.length - 1)),
    h("line.threshold", { x1: x(first), x2: x(first), y1: 4, y2: floor }),
    h("text.threshold", { x: x(first) + 7, y: 14 }, `threshold ${score(threshold)}`),
  );
}
