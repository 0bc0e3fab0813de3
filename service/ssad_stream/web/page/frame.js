// What surrounds every view: the tabs, the model's state, and whatever is wrong.

import { hasToken, useToken } from "./api.js";
import { h } from "./dom.js";
import { count, plural, sentence } from "./format.js";
import { empty, loading } from "./parts/notices.js";
import { app } from "./state.js";

export function frame(views, shown) {
  const { status, failure, message } = app;
  if (failure?.status === 401) return [signIn()];
  return [
    h("header.top", brand(), tabs(views, shown), status?.learner && modelState(status.learner)),
    h("main", { key: shown, class: shown }, banners(), content(views[shown])),
    h("div.messages", { role: "status" }, message && note(message)),
  ];
}

const note = ({ text, failed, undo }) =>
  h("p", { class: failed && "failed" }, text, undo && h("button.link", { onclick: undo }, "Undo", h("kbd", "u")));

const brand = () => h("span.brand", h("img", { src: "page/icon.svg", alt: "" }), "ssad");

function tabs(views, shown) {
  const learner = app.status?.learner;
  const counts = { review: learner?.queue, alerts: learner?.open_incidents };
  const links = Object.entries(views).map(([name, view], at) =>
    h(
      "a",
      { href: `#${name}`, "aria-current": name === shown ? "page" : null, title: `Key ${at + 1}` },
      view.title,
      counts[name] > 0 && h("span.count", count(counts[name])),
    ),
  );
  return h("nav", { "aria-label": "Views" }, links);
}

function modelState({ model, pinned, paused, labels, label_revision, learned_revision }) {
  const [tone, words] = (() => {
    if (app.failure) return ["held", "not connected"];
    if (!model) return ["busy", "warming up"];
    if (pinned) return ["held", "pinned"];
    if (paused) return ["held", "learning paused"];
    if (learned_revision < label_revision) return ["busy", "learning from new labels…"];
    return ["live", labels ? `has learned from ${plural(labels, "label")}` : "no labels yet"];
  })();
  return h("a.model-state", { href: "#models", class: tone }, h("b", model ? `Model ${model}` : "No model"), words);
}

function banners() {
  const { status, failure } = app;
  const problems = Object.entries(status?.problems ?? {}).map(([part, problem]) => `${sentence(part)}: ${problem}.`);
  return h(
    "aside.banners",
    failure && h("p.failed", { role: "alert" }, `${sentence(failure.message)}. Trying again…`),
    problems.map((problem) => h("p.warning", problem)),
    status?.story && h("p.story", h("b", "Demo"), status.story),
  );
}

function content(view) {
  if (!app.status) return !app.failure && loading();
  if (app.status.learner) return view.draw() ?? (!app.failure && loading());
  const address = app.status.learner_address;
  if (!/^https?:\/\//.test(address)) return empty("No learner is active here", "Reviewing starts as soon as one is.");
  return empty("The active learner is another copy", ["Review at ", h("a", { href: address }, address)]);
}

function signIn() {
  const onsubmit = (event) => {
    event.preventDefault();
    useToken(event.target.token.value);
    app.refresh();
  };
  return h(
    "form.sign-in.card",
    { onsubmit },
    brand(),
    h("h1", "Enter the token"),
    h("p.muted", "It is the service’s --token or, if none was set, the one that it printed when it started."),
    h("input", { name: "token", type: "password", "aria-label": "Token", required: true, autofocus: true }),
    hasToken() && h("p.anomaly", { role: "alert" }, "The service does not accept that token."),
    h("button.primary", "Sign in"),
  );
}
