// One session: its marks, its sums, its files and its timeline.

import { addressOf, callKey } from "./address.js";
import { get, post } from "./api.js";
import { callRow } from "./call.js";
import { h, render } from "./dom.js";
import { moment, number } from "./format.js";
import { undoPanels } from "./undo.js";
import { action, code, empty, failure, icon, section, tag } from "./widgets.js";

// What the marks that are built in stand for.
const meanings = new Map([
  ["untrusted", "It has read text that outsiders wrote."],
  ["private", "It has read data that must not leak."],
]);

const pageSize = 200;
const maxLimit = 10_000;

export const sessionName = (id) => (id ? h("strong", {}, code(id)) : h("em", {}, "Calls with no session id"));

export const markTag = ({ name, layer }) =>
  tag(layer ? `${name} of ${layer}` : name, meanings.has(name) ? "ask" : "accent");

const nothing = (text) => h("p", { class: "card nothing" }, text);

function sumRow({ rule, sum, total, max }) {
  const share = max > 0 ? Math.min(total / max, 1) : 1;
  return h(
    "li",
    { class: "sum" },
    h(
      "p",
      {},
      h("strong", {}, `${number(total)} of ${number(max)}`),
      " ",
      h("span", { class: "muted" }, "for ", code(sum), ", by the rule ", code(rule)),
    ),
    h("div", { class: `gauge ${share < 0.8 ? "accent" : "ask"}` }, h("span", { style: { width: `${100 * share}%` } })),
  );
}

function fileList({ files, more_files: more }) {
  if (files.length === 0) return nothing("No call is known to have written or deleted one.");
  return h(
    "ul",
    { class: "card files", tabindex: 0, "aria-label": "Files" },
    files.map((file) => h("li", {}, code(file))),
    more > 0 && h("li", { class: "muted" }, `and ${number(more)} more`),
  );
}

// sessionView returns the id, and the function that loads and draws its session.
export function sessionView(root, app, id) {
  let session;
  let limit = pageSize;
  let opened; // the key of a call
  const undoPanel = undoPanels(app, id, draw);

  const clear = (mark) =>
    app.act(async () => {
      await post("clear", { session: id, mark: mark.name, time: mark.time });
      return `The mark ${mark.name} is cleared. A later call can set it again.`;
    });

  const markRow = (mark) =>
    h(
      "li",
      { class: "mark", key: `${mark.name} ${mark.layer} ${mark.time}` },
      h(
        "div",
        { class: "about" },
        h("div", { class: "title" }, markTag(mark), meanings.get(mark.name)),
        h(
          "p",
          { class: "muted" },
          `Set at ${moment(mark.time)} by `,
          mark.hook_id && [code(mark.hook_id), " on "],
          code(mark.call),
        ),
      ),
      app.may("clear_mark") && action("Clear", () => clear(mark), { "aria-label": `Clear the mark ${mark.name}` }),
    );

  function timelineRow(call) {
    const key = callKey(call);
    const copy = session.copies.find((copy) => copy.id === call.copy);
    const set = session.marks.filter((mark) => !call.type && mark.call_id && mark.call_id === call.call_id);
    function toggle() {
      opened = opened === key ? null : key;
      draw();
    }
    return callRow(call, {
      open: opened === key,
      toggle,
      inSession: true,
      tags: set.map((mark) => tag(`set ${mark.name}`, "ask")),
      footer: copy && undoPanel(copy),
    });
  }

  function timeline() {
    if (session.timeline.length > 0) return h("ol", { class: "card rows timeline" }, session.timeline.map(timelineRow));
    return nothing(
      app.state.audit
        ? "The audit trail has no call of it."
        : ["Calls, files and undo need ", code('"audit": {}'), " at the top of hooks.json."],
    );
  }

  function showEarlier() {
    limit = Math.min(2 * limit, maxLimit);
    app.refresh();
  }

  const back = () => h("a", { class: "back", href: addressOf("sessions") }, icon("left"), "All sessions");

  function draw() {
    const { marks, sums, earlier, error } = session;
    const activity = id && h("a", { href: addressOf("activity", { session: id }) }, "Filter in Activity");
    render(
      root,
      h(
        "div",
        { class: "session-head", key: "head" },
        back(),
        h("h2", {}, sessionName(id)),
        id && h("a", { href: addressOf("try", { session: id }) }, "Try a call in it"),
      ),
      error && failure("The copies of its files cannot be read", error),
      h(
        "div",
        { class: "session-state", key: "state" },
        section(
          "marks",
          "Marks",
          null,
          marks.length > 0 ? h("ul", { class: "card rows" }, marks.map(markRow)) : nothing("None is set."),
        ),
        section("files", "Files changed", null, fileList(session)),
        sums.length > 0 && section("sums", "Sums", null, h("ul", { class: "card rows" }, sums.map(sumRow))),
      ),
      section(
        "timeline",
        "Timeline",
        h("p", {}, "Oldest first", activity && [" · ", activity]),
        earlier > 0 &&
          limit < maxLimit &&
          h("button", { class: "more", onclick: showEarlier }, `Show more of the ${number(earlier)} earlier`),
        timeline(),
      ),
    );
  }

  async function load(signal) {
    try {
      session = await get("session", signal, { id, limit });
    } catch (error) {
      if (error.status !== 404) throw error;
      render(root, back(), empty("sessions", "No such session", "It has not been seen, or it has expired."));
      return;
    }
    draw();
  }

  return { id, load };
}
