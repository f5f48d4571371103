// The pieces that several screens are made of.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { prose } from "./text.js";

const shapes = {
  hooks: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  approvals: "M12 3l7 3v5c0 4.5-3 8.2-7 10-4-1.8-7-5.5-7-10V6zM9 12l2 2 4-4",
  sessions: "M4 5h16v11H11l-4 4v-4H4zM8 9h8M8 12h5",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  left: "M14 6l-6 6 6 6",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  try: "M5 7l5 5-5 5M12 18h7",
  up: "M6 14l6-6 6 6",
  down: "M6 10l6 6 6-6",
  right: "M10 6l6 6-6 6",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  info: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 11v5M12 8v.1",
};

export const icon = (name) =>
  h("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: shapes[name] }));

export const code = (text) => h("code", {}, text);

export const tag = (text, tone = "") => h("span", { class: `tag ${tone}` }, text);

// verdicts has the name of each, in the order in which the chart stacks them.
export const verdicts = { pass: "Pass", allow: "Allow", ask: "Ask", deny: "Deny", none: "No verdict" };

export const verdictTag = (verdict) => h("span", { class: `tag verdict ${verdict}` }, verdicts[verdict]);

// notice is a remark in the flow of a screen. Its tone is "info", "warn" or "bad".
export const notice = (tone, ...content) =>
  h(
    "div",
    { class: `notice ${tone}`, role: tone === "bad" ? "alert" : null },
    icon(tone === "info" ? "info" : "warning"),
    h("div", {}, content),
  );

export const failure = (title, message, ...more) =>
  notice("bad", h("strong", {}, title), h("p", {}, sentence(message)), more);

export const empty = (picture, title, ...content) =>
  h(
    "div",
    { class: "card empty", key: "empty" },
    h("span", { class: "empty-icon" }, icon(picture)),
    h("h3", {}, title),
    h("p", {}, content),
  );

export const section = (key, title, aside, ...content) =>
  h(
    "section",
    { key, "aria-labelledby": `title-${key}` },
    h("header", {}, h("h2", { id: `title-${key}` }, title), aside),
    content,
  );

export const field = (label, control) => h("label", { class: "field", key: label }, h("span", {}, label), control);

// action is a button that changes something, so steady.js guards its clicks.
export const action = (text, onclick, props) =>
  h("button", { type: "button", "data-acts": true, onclick, ...props }, text);

// plainText has the props of a field that is not for prose.
export const plainText = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

// searchBox calls type with its text at each key.
export function searchBox(name, value, placeholder, type, suggestions) {
  const list = suggestions && `known-${name}`;
  return [
    h("input", { name, value, list, placeholder, oninput: (event) => type(event.target.value.trim()), ...plainText }),
    list &&
      h(
        "datalist",
        { id: list },
        suggestions.map((value) => h("option", { value })),
      ),
  ];
}

// menu takes a map of each value to its text. It lists the chosen value even if that is not among them.
export function menu(name, options, chosen, choose) {
  const all = new Map(options).set(chosen, options.get(chosen) ?? chosen);
  return h(
    "select",
    { name, value: chosen, onchange: (event) => choose(event.target.value) },
    [...all].map(([value, text]) => h("option", { key: value, value }, text)),
  );
}

// facts lists the pairs of a name and a value that have a value.
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.filter(([, value]) => value).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

export const callerFacts = (c) => [
  ["Agent", c.agent_id],
  ["User", c.user_email],
  ["Session", c.session_id],
  ["Workspace", c.workspace_id],
  ["Source", c.source],
  ["Directory", c.dir],
];

// choice is a row of buttons, of which one is pressed.
export const choice = (label, options, current, choose) =>
  h(
    "div",
    { class: "choice", role: "group", "aria-label": label },
    Object.entries(options).map(([value, text]) =>
      h("button", { type: "button", "aria-pressed": String(value === current), onclick: () => choose(value) }, text),
    ),
  );

export const spans = { once: "once", session: "for the session", rule: "for the rule", always: "always" };

// approversOf returns the names of all who have given an answer.
export const approversOf = (answer) => answer.votes?.map((vote) => vote.by).join(" and ") ?? answer.by;

export function describeAnswer(answer) {
  const span = answer.approved || answer.for === "rule" ? spans[answer.for] : "";
  const what = [answer.approved ? "Approved" : "Rejected", span, answer.args && "with an edit"]
    .filter(Boolean)
    .join(" ");
  const by = approversOf(answer);
  return [what, by && [" by ", h("strong", {}, by)], answer.reason && [": ", prose(answer.reason)]];
}

export function describeRequirement({ count = 1, roles, not_self: notSelf }) {
  const people = count > 1 ? `${count} people` : "1 person";
  const who = roles ? `${people} with the role ${roles.join(" or ")}` : people;
  return `${who}${notSelf ? ", other than the requester" : ""}`;
}

export function effectList(effects = [], doubt = "") {
  const tones = {
    delete: "deny",
    write: "ask",
    exec: "ask",
    fetch: "accent",
    send: "deny",
    change: "ask",
    destroy: "deny",
  };
  return h(
    "ul",
    { class: "effects" },
    effects.map((e) =>
      h(
        "li",
        {},
        tag(e.kind, tones[e.kind]),
        h(
          "span",
          {},
          code(e.target),
          e.guessed && h("span", { class: "muted" }, " (a guess)"),
          e.place && h("span", { class: "muted" }, ` (${e.place})`),
        ),
      ),
    ),
    doubt && h("li", {}, tag("more?"), h("span", { class: "muted" }, sentence(doubt))),
    !doubt && effects.length === 0 && h("li", { class: "muted plain" }, "No effect is known."),
  );
}
