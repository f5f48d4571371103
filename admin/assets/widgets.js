// The pieces that several screens are made of.

import { h } from "./dom.js";
import { sentence } from "./format.js";

const shapes = {
  hooks: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  approvals: "M12 3l7 3v5c0 4.5-3 8.2-7 10-4-1.8-7-5.5-7-10V6zM9 12l2 2 4-4",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  try: "M5 7l5 5-5 5M12 18h7",
  up: "M6 14l6-6 6 6",
  down: "M6 10l6 6 6-6",
  right: "M10 6l6 6-6 6",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  info: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 11v5M12 8v.1",
};

export const icon = (name) => h("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: shapes[name] }));

export const code = (text) => h("code", {}, text);

export const tag = (text, tone = "") => h("span", { class: `tag ${tone}` }, text);

// verdicts has the name of each, in the order in which the chart stacks them.
export const verdicts = { pass: "Pass", allow: "Allow", ask: "Ask", deny: "Deny", none: "No verdict" };

export const verdictTag = (verdict) => h("span", { class: `tag verdict ${verdict}` }, verdicts[verdict]);

// notice is a remark in the flow of a screen. Its tone is "info", "warn" or "bad".
export const notice = (tone, ...content) =>
  h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : null }, icon(tone === "info" ? "info" : "warning"), h("div", {}, content));

export const failure = (title, message, ...more) => notice("bad", h("strong", {}, title), h("p", {}, sentence(message)), more);

export const empty = (picture, title, ...content) =>
  h("div", { class: "card empty", key: "empty" }, h("span", { class: "empty-icon" }, icon(picture)), h("h3", {}, title), h("p", {}, content));

export const section = (key, title, aside, ...content) =>
  h("section", { key, "aria-labelledby": `title-${key}` }, h("header", {}, h("h2", { id: `title-${key}` }, title), aside), content);

export const field = (label, control) => h("label", { class: "field", key: label }, h("span", {}, label), control);

// facts lists the pairs of a name and a value that have a value.
export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.filter(([, value]) => value).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));

export const callerFacts = (c) => [
  ["Agent", c.agent_id], ["User", c.user_email], ["Session", c.session_id], ["Workspace", c.workspace_id], ["Source", c.source], ["Directory", c.dir],
];

// choice is a row of buttons, of which one is pressed.
export const choice = (label, options, current, choose) =>
  h("div", { class: "choice", role: "group", "aria-label": label },
    Object.entries(options).map(([value, text]) =>
      h("button", { type: "button", "aria-pressed": String(value === current), onclick: () => choose(value) }, text)));

export const spans = { once: "once", session: "for the session", always: "always" };

export const describeAnswer = (a) =>
  [a.approved ? `Approved ${spans[a.for] ?? ""}`.trim() : "Rejected", a.by && [" by ", h("strong", {}, a.by)], a.reason && [": ", h("bdi", {}, a.reason)]];

export function effectList(effects = [], doubt = "") {
  const tones = { delete: "deny", write: "ask", exec: "ask", fetch: "accent" };
  return h("ul", { class: "effects" },
    effects.map((e) => h("li", {}, tag(e.kind, tones[e.kind]), h("span", {}, code(e.target), e.guessed && h("span", { class: "muted" }, " (a guess)"), e.place && h("span", { class: "muted" }, ` (${e.place})`)))),
    doubt && h("li", {}, tag("more?"), h("span", { class: "muted" }, sentence(doubt))),
    !doubt && effects.length === 0 && h("li", { class: "muted plain" }, "No effect is known."));
}
