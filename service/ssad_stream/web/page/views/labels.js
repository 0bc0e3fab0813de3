// Search, correct, withdraw and export labels.

import { download, get, giveLabels, remove } from "../api.js";
import { h } from "../dom.js";
import { count, literal, plural, sentence } from "../format.js";
import { card, choice, opener, search, table, when } from "../parts/controls.js";
import { wholeEvent } from "../parts/fields.js";
import { empty } from "../parts/notices.js";
import { act, app, change } from "../state.js";

export const title = "Labels";
export const keys = { u: () => app.message?.undo?.() };

const PAGE = 50;
const UNMATCHED_SHOWN = 10;
const GLIMPSED_FIELDS = 8;
const DULL = /(^|_)(id|time|timestamp|date)$/i; // fields that say nothing about an event at a glance
const COLUMNS = ["Event", "Label", "Note or content", "Source", "Given", ""];
const state = { text: "", label: null, source: null, skip: 0, opened: null };
let found, unmatched, loadedFor;

const filters = () => ({ text: state.text, label: state.label, source: state.source });

export async function load() {
  const { label_revision, unmatched_labels } = app.status.learner;
  const wanted = JSON.stringify([filters(), state.skip, label_revision, unmatched_labels]);
  if (wanted === loadedFor) return;
  [found, unmatched] = await Promise.all([
    get("labels", { ...filters(), skip: state.skip, limit: PAGE }),
    get("labels/unmatched", { limit: UNMATCHED_SHOWN }),
  ]);
  loadedFor = wanted;
  if (state.skip && !found.labels.length) change(state, { skip: 0 })();
}

export function draw() {
  if (!found) return null;
  const save = (format, words) => {
    const onclick = () => act(() => download("labels/export", { ...filters(), format }, `labels.${format}`));
    return h("button", { onclick, disabled: !found.total }, words);
  };
  return [
    h(
      "header.toolbar",
      h("h1", "Labels", h("small", plural(found.total, "label"))),
      search(state, "Search labels"),
      choice(state, "label", [
        [null, "All"],
        ["normal", "Normal"],
        ["anomaly", "Anomaly"],
      ]),
      save("csv", "Export CSV"),
      save("jsonl", "Export JSON Lines"),
    ),
    state.source !== null && oneSource(state.source),
    h("section.card.flush", found.total ? table(COLUMNS, found.labels.map(rows)) : nothing()),
    found.total > PAGE && pages(),
    unmatched.total > 0 && notMatched(),
  ];
}

const nothing = () =>
  app.status.learner.labels
    ? empty("No labels match", "Try other words, or both kinds.")
    : empty("No labels yet", [
        "Answer a few questions in ",
        h("a", { href: "#review" }, "Review"),
        ", or import a file with ssad labels import.",
      ]);

function rows(stored) {
  const { id, label, note, source, time, event } = stored;
  const restore = () => act(() => giveLabels([stored]), "Restored.");
  const set = (value, done) => () =>
    value === label || act(() => giveLabels([{ id, label: value, note }]), done, restore);
  const button = (value) =>
    h(
      "button",
      { class: value, "aria-pressed": label === value, onclick: set(value, `Corrected to ${value}.`) },
      sentence(value),
    );
  return [
    h(
      "tr",
      { key: id },
      h("td.clipped", opener(state, id, h("code", literal(id)))),
      h("td", h("div.choice", button("normal"), button("anomaly"))),
      h("td.clipped", { title: literal(note) }, note ? h("q", literal(note)) : h("span.muted", glimpse(event))),
      h(
        "td.clipped",
        h(
          "button.link",
          { onclick: change(state, { source, skip: 0 }), title: "Show only this source" },
          literal(source),
        ),
      ),
      h("td.muted", when(time)),
      h("td.number", h("button.small", { onclick: set(null, "Withdrawn.") }, "Withdraw")),
    ),
    state.opened === id && h("tr.rest", { key: null }, h("td", { colspan: COLUMNS.length }, wholeEvent(event))),
  ];
}

function glimpse(event) {
  const pairs = Object.entries(event).filter(([name, value]) => typeof value !== "object" && !DULL.test(name));
  return literal(
    pairs
      .slice(0, GLIMPSED_FIELDS)
      .map(([name, value]) => `${name} ${value}`)
      .join(" · "),
  );
}

function oneSource(source) {
  const withdrawAll = () =>
    confirm(`Withdraw every label from ${literal(source)}? This cannot be undone.`) &&
    act(
      () => remove("labels", { source }),
      ({ withdrawn }) => `${plural(withdrawn, "label")} withdrawn.`,
    );
  return h(
    "p.story",
    h("span", "Only labels from ", h("code", literal(source))),
    h("button.small", { onclick: change(state, { source: null, skip: 0 }) }, "Show all sources"),
    h("button.small", { onclick: withdrawAll }, "Withdraw all from this source"),
  );
}

function pages() {
  const { skip } = state;
  return h(
    "footer.pages",
    h("button", { disabled: !skip, onclick: change(state, { skip: skip - PAGE }) }, "Newer"),
    h("span.muted", `${count(skip + 1)} – ${count(Math.min(skip + PAGE, found.total))} of ${count(found.total)}`),
    h("button", { disabled: skip + PAGE >= found.total, onclick: change(state, { skip: skip + PAGE }) }, "Older"),
  );
}

function notMatched() {
  const named = (request) =>
    request?.id ?? (request?.offset == null ? "–" : `${request.partition ?? 0}:${request.offset}`);
  const rows = unmatched.unmatched.map(({ request, detail, source, time }) =>
    h(
      "tr",
      h("td.clipped", h("code", literal(named(request)))),
      h("td", literal(sentence(detail))),
      h("td.clipped", literal(source)),
      h("td.muted", when(time)),
    ),
  );
  return card(
    "Not matched to an event",
    `the latest of ${count(unmatched.total)}`,
    table(["Event", "Why", "Source", "Given"], rows),
  );
}
