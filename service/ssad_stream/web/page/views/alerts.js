// Recent alerts: one row for each group of similar ones.

import { get, giveLabels } from "../api.js";
import { h } from "../dom.js";
import { count, literal, plural, score } from "../format.js";
import { chip, choice, opener, search, table, when } from "../parts/controls.js";
import { blamedFields, DEVIATIONS, marked, wholeEvent } from "../parts/fields.js";
import { empty } from "../parts/notices.js";
import { act, change } from "../state.js";

export const title = "Alerts";

const PAGE = 100;
const COLUMNS = ["Incident", "First value", "#Alerts", "Opened", "Last alert", "Status", "Verdict"];
const state = { text: "", status: null, limit: PAGE, opened: null, found: null, incident: null };

export async function load() {
  const { text, status, limit, opened } = state;
  state.found = await get("incidents", { text, status, limit });
  state.incident = state.found.incidents.some(({ id }) => id === opened) ? await get(`incidents/${opened}`) : null;
}

export function draw() {
  if (!state.found) return null;
  const { total, incidents } = state.found;
  return [
    h(
      "header.toolbar",
      h("h1", "Alerts", h("small", `${plural(total, "group")} of similar alerts`)),
      search(state, "Filter by field or value"),
      choice(state, "status", [
        [null, "All"],
        ["open", "Open"],
        ["closed", "Closed"],
      ]),
    ),
    h("section.card.flush", total ? table(COLUMNS, incidents.map(rows)) : nothing()),
    total > state.limit && h("footer.pages", h("button", { onclick: change(state, { limit: 10 * PAGE }) }, "Show all")),
  ];
}

const nothing = () =>
  state.text || state.status
    ? empty("No alerts match", "Try other words, or all statuses.")
    : empty("No alerts", "Events that pass the threshold appear here, grouped by what is odd about them.");

function rows(incident) {
  const [reason] = incident.reasons;
  const words = [h("b", literal(incident.field || "Several fields")), h("span.muted", DEVIATIONS[incident.kind])];
  return [
    h(
      "tr",
      { key: incident.id },
      h("td", opener(state, incident.id, words)),
      h("td.clipped", reason && marked(reason.value, reason.substrings)),
      h("td.number", count(incident.count)),
      h("td.muted", when(incident.opened)),
      h("td.muted", when(incident.last)),
      h("td", incident.status === "open" ? chip("borderline", "Open") : chip("plain", "Closed")),
      h("td", verdict(incident.example_ids, incident.label)),
    ),
    state.opened === incident.id &&
      state.incident?.id === incident.id &&
      h("tr.rest", { key: "rest" }, h("td", { colspan: COLUMNS.length }, state.incident.examples.map(example))),
  ];
}

const example = (alert) =>
  h(
    "article.example",
    { key: alert.id },
    h(
      "div.between",
      h("span", h("code", literal(alert.id)), h("small", `score ${score(alert.score)} · model ${alert.model}`)),
      verdict([alert.id], alert.label),
    ),
    blamedFields(alert.reasons),
    h("details", h("summary", "Whole event"), wholeEvent(alert.event)),
  );

/** Pressing the button that is on withdraws the labels. */
function verdict(ids, current) {
  const button = (value, words) => {
    const label = current === value ? null : value;
    const done = label ? `${plural(ids.length, "example")} labelled ${label}.` : "Withdrawn.";
    const onclick = () => act(() => giveLabels(ids.map((id) => ({ id, label }))), done);
    return h(
      "button",
      { class: value, "aria-pressed": current === "mixed" ? "mixed" : current === value, onclick },
      words,
    );
  };
  return h("div.choice", button("normal", "False alarm"), button("anomaly", "Confirm"));
}
