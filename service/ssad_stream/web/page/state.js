// What all views share, and how they ask for the page to be drawn again.

const MESSAGE_MS = 5000;
const LONG_MESSAGE_MS = 15_000;

export const app = {
  status: null, // the last answer of api/status
  failure: null, // of the last poll
  message: null,
  redraw() {},
  async refresh() {},
};

export function say(text, { failed, undo } = {}) {
  const message = (app.message = { text, failed, undo });
  app.redraw();
  setTimeout(
    () => {
      if (app.message === message) app.message = null;
      app.redraw();
    },
    failed || undo ? LONG_MESSAGE_MS : MESSAGE_MS,
  );
}

/** Do what the user asked for, say how it went, and show the result. */
export async function act(action, done, undo) {
  try {
    const result = await action();
    if (done) say(typeof done === "function" ? done(result) : done, { undo });
  } catch (failure) {
    say(`That did not work: ${failure.message}.`, { failed: true });
  }
  await app.refresh();
}

/** An event handler that changes a view's own state, which decides what the view loads. */
export const change = (state, changes) => (event) => {
  Object.assign(state, typeof changes === "function" ? changes(event) : changes);
  app.redraw();
  app.refresh();
};
