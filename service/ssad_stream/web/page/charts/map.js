// The window in two dimensions. Each kind of event has its own shape as well as its own colour.

import { h } from "../dom.js";

const [WIDTH, HEIGHT, MARGIN] = [560, 290, 10];

const circle = (radius) =>
  `m${-radius},0a${radius},${radius} 0 1,0 ${2 * radius},0a${radius},${radius} 0 1,0 ${-2 * radius},0`;
// Later ones are drawn on top.
const MARKS = {
  window: ["Window", circle(1.8)],
  flagged: ["Flagged", "m0,-4l4,7h-8z"],
  queued: ["Queued", circle(4)],
  normal: ["Labelled normal", "m-3.5,-3.5h7v7h-7z"],
  anomaly: ["Labelled anomaly", "m0,-5l5,5l-5,5l-5,-5z"],
};

export function map(places) {
  const all = Object.values(places).flat();
  const [x, y] = [WIDTH, HEIGHT].map((size, axis) => {
    const values = all.map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return (value) => (MARGIN + (size - 2 * MARGIN) * (high > low ? (value - low) / (high - low) : 0.5)).toFixed(1);
  });
  const marks = Object.entries(MARKS);
  const path = (name, shape) => places[name].map(([across, up]) => `M${x(across)},${HEIGHT - y(up)}${shape}`).join("");
  return [
    h(
      "svg.chart.map",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Map of the window, the labels and the queue" },
      marks.map(([name, [, shape]]) => h("path", { class: name, d: path(name, shape) })),
    ),
    h(
      "ul.legend",
      marks.map(([name, [words, shape]]) =>
        h("li", h("svg.map", { viewBox: "-6 -6 12 12" }, h("path", { class: name, d: `M0,0${shape}` })), words),
      ),
    ),
  ];
}
