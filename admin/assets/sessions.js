// The Sessions screen: the list, or the session that the address names.

import { amend, current, sessionAddress } from "./address.js";
import { get } from "./api.js";
import { h, render } from "./dom.js";
import { count, moment, relative } from "./format.js";
import { markTag, sessionName, sessionView } from "./session.js";
import { code, empty, failure, field, icon, searchBox, section } from "./widgets.js";

export const title = "Sessions";
export const about = "What each conversation has done, and what the rules remember of it.";

function row(session) {
  return h(
    "li",
    { key: session.id },
    h(
      "a",
      { class: "session-row", href: sessionAddress(session.id) },
      h("span", { class: "line" }, sessionName(session.id)),
      h("span", { class: "marks" }, session.marks?.map(markTag)),
      h("span", { class: "muted" }, session.calls > 0 && count(session.calls, "call")),
      h("time", { class: "muted", datetime: session.time, title: moment(session.time) }, relative(session.time)),
      icon("right"),
    ),
  );
}

export function mount(root, app) {
  let view; // of one session, while the address names it

  function search(text) {
    amend("sessions", { find: text }, "find");
    app.refreshSoon();
  }

  function drawList({ sessions, more, error }) {
    const find = current().params.find ?? "";
    const nothing = find
      ? empty("sessions", "Nothing matches", "No session's id starts with that.")
      : empty(
          "sessions",
          "No session is known",
          "One appears here once a rule remembers something of it, or with ",
          code('"audit": {}'),
          " at its first call.",
        );
    render(
      root,
      error && failure("Some sessions cannot be read", error),
      h(
        "form",
        {
          class: "filters single",
          key: "filters",
          "aria-label": "Filters",
          onsubmit: (event) => event.preventDefault(),
        },
        field("Session", searchBox("find", find, "The start of its id", search)),
      ),
      section(
        "sessions",
        "Latest first",
        more > 0 && h("p", {}, `${count(more, "older one")} not shown`),
        sessions.length > 0 ? h("ul", { class: "card rows" }, sessions.map(row)) : nothing,
      ),
    );
  }

  return async (signal) => {
    const { id = "", unnamed, find } = current().params;
    if (!id && !unnamed) {
      view = null;
      drawList(await get("sessions", signal, { session_prefix: find }));
      return;
    }
    if (view?.id !== id) {
      view = sessionView(root, app, id);
      scrollTo(0, 0);
    }
    await view.load(signal);
  };
}
