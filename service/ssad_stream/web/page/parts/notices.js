// What stands in for a view that has nothing to show.

import { h } from "../dom.js";
import { count } from "../format.js";

export const loading = () => h("p.loading", "Loading…");

export const empty = (title, advice, ...more) => h("section.empty", h("h2", title), h("p.muted", advice), more);

export const warmUp = ({ window, warm_up_events }) =>
  empty(
    "Warming up",
    `The first model is fitted at ${count(warm_up_events)} events, or sooner on a slow stream. ` +
      "Until then events wait; none is lost.",
    h("div.meter.wide", { role: "progressbar", style: `--part: ${Math.min(window / warm_up_events, 1)}` }),
    h("p.muted", `${count(window)} of ${count(warm_up_events)} events`),
  );
