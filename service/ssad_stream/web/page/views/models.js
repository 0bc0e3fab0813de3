// Every fit with the gate's verdict, and which model serves.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { count, literal, percent, score, sentence } from "../format.js";
import { chip, choice, table, when } from "../parts/controls.js";
import { empty, warmUp } from "../parts/notices.js";
import { act, app } from "../state.js";

export const title = "Models";

const COLUMNS = ["Model", "Gate", "Fitted", "#Events", "#Labels", "#Threshold", "#Flagged", ""];
const TONES = { promoted: "normal", rejected: "borderline", failed: "anomaly" };
const SHOWN = { all: () => true, kept: (fit) => fit.kept, stopped: (fit) => !fit.version };
const state = { shown: "all", models: null };

export async function load() {
  state.models = await get("models");
}

const order = (path, done) => () => act(() => post(`models/${path}`), done);
const unpin = order("unpin", "The latest model serves again.");

export function draw() {
  if (!state.models) return null;
  const { fits, pinned, paused } = state.models;
  const rows = fits.filter(SHOWN[state.shown]).map(row);
  const nothing = fits.length ? empty("None", "The gate has let every fit through.") : warmUp(app.status.learner);
  return [
    h(
      "header.toolbar",
      h("h1", "Models", h("small", "each fit passes a gate before it serves")),
      choice(state, "shown", [
        ["all", "All"],
        ["kept", "Can be pinned"],
        ["stopped", "Stopped"],
      ]),
      paused
        ? h("button.primary", { onclick: order("resume", "Learning goes on.") }, "Resume learning")
        : h("button", { onclick: order("pause", "Learning is paused.") }, "Pause learning"),
    ),
    pinned && h("p.warning", `Model ${pinned} is pinned: it serves whatever is fitted later.`),
    paused && h("p.warning", "Learning is paused. Scoring goes on, and labels are kept for the next fit."),
    h("section.card.flush", rows.length ? table(COLUMNS, rows) : nothing),
  ];
}

function row(fit) {
  const { serving, pinned } = state.models;
  const { version } = fit;
  const pin = order(`${version}/pin`, `Model ${version} is pinned.`);
  const [words, onclick] = version === pinned ? ["Unpin", unpin] : ["Pin", pin];
  return h(
    "tr",
    { key: `${fit.time} ${version}` },
    h("td.version", h("b", version ?? "–"), version && version === serving && chip("unexplored", "Serving")),
    h("td", chip(TONES[fit.outcome], sentence(fit.outcome)), fit.detail && h("small", literal(fit.detail))),
    h("td.muted", when(fit.time)),
    h("td.number", count(fit.events)),
    h("td.number", count(fit.labels)),
    h("td.number", fit.threshold == null ? "–" : score(fit.threshold)),
    h("td.number", { title: "of the window" }, fit.alert_share == null ? "–" : percent(fit.alert_share)),
    h("td.number", fit.kept && h("button.small", { onclick, "aria-label": `${words} model ${version}` }, words)),
  );
}
