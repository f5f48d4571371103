// The rules and packs on the Hooks screen.

import { addressOf, amend, current } from "./address.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { prose } from "./text.js";
import { code, describeRequirement, field, icon, searchBox, section, tag, verdictTag } from "./widgets.js";

const defaults = {
  pass: "Any other call goes on.",
  allow: "Any other call is approved.",
  ask: "Any other call is asked about.",
  deny: "Any other call is denied.",
};

function describeLimit({ calls, per, same, sum, max }) {
  if (sum) return `past ${max ?? 0} for the sum of ${sum} per ${per}`;
  return `after ${count(calls ?? 0, same ? "identical call" : "call")}${per ? ` per ${per}` : ""}`;
}

function clausesOf(rule) {
  return [
    ["if", rule.if],
    ...(rule.or ?? []).map((text) => ["or", text]),
    ...(rule.except ?? []).map((text) => ["except", text]),
    ...Object.entries(rule.loosened ?? {}).flatMap(([gate, texts]) => texts.map((text) => ["except", text, gate])),
    ["where", rule.where],
    ["for", rule.unvouched && "targets that nobody has vouched for"],
    ["needs", rule.approval && describeRequirement(rule.approval)],
    ["limit", rule.limit && describeLimit(rule.limit)],
  ].filter(([, text]) => text);
}

function layerTag(gate) {
  return gate.includes("@") && tag(`layer ${gate.slice(gate.indexOf("@") + 1)}`, "accent");
}

function ruleRow(rule, more) {
  const tags = [
    rule.gates.length === 0 && tag("off"),
    rule.shadow && tag("shadow", "none"),
    ...rule.gates.map(layerTag),
  ].filter(Boolean);
  return h(
    "li",
    { class: "rule", key: rule.id },
    verdictTag(rule.action),
    h(
      "div",
      { class: "about" },
      (rule.id || tags.length > 0) && h("div", { class: "title" }, rule.id && h("strong", {}, rule.id), tags),
      clausesOf(rule).map(([name, text, gate]) =>
        h(
          "p",
          { class: "clause" },
          h("span", { class: "muted" }, name),
          h("span", {}, code(text), gate && h("span", { class: "muted" }, ` (added by ${gate})`)),
        ),
      ),
      rule.reason && h("p", { class: "muted" }, prose(rule.reason)),
      more,
    ),
  );
}

function defaultRow({ id, default: verdict }) {
  return h(
    "li",
    { class: "rule default" },
    verdictTag(verdict),
    h("div", { class: "title" }, h("strong", {}, "Default"), defaults[verdict], layerTag(id)),
  );
}

function matches(rule, words) {
  const text = [rule.id, rule.action, rule.reason, ...clausesOf(rule).map(([, text]) => text)].join("\n").toLowerCase();
  return words.every((word) => text.includes(word));
}

// ruleSections returns the function that draws them. It calls redraw when the user has typed.
export function ruleSections(redraw) {
  const exceptions = new Map(); // what has been typed for each rule, by its id

  function exceptionBox(rule) {
    const example = `${rule.if?.match(/^@(run|read|write|delete|fetch|send|change)\b/)?.[0] ?? "shell"}(…)`;
    const typed = exceptions.get(rule.id) ?? "";
    function type(text) {
      exceptions.set(rule.id, text);
      redraw();
    }
    return h(
      "details",
      { class: "exception" },
      h("summary", {}, icon("right"), "Make an exception"),
      field("The calls to let through", searchBox("exception", typed, example, type)),
      h("pre", { class: "args" }, `"except": {${JSON.stringify(rule.id)}: [${JSON.stringify(typed || example)}]},`),
      h(
        "p",
        { class: "muted small" },
        "Put it in the gate's config, in each layer that has the pack on, or add it to the ",
        code("except"),
        " that is there. ",
        h("a", { href: addressOf("try") }, "Try"),
        " gives the exact line for one call.",
      ),
    );
  }

  function packRow({ name, about, rules }, words) {
    const found = rules.filter((rule) => matches(rule, words));
    if (found.length === 0) return null;
    const on = rules.filter((rule) => rule.gates.length > 0).length;
    const searching = words.length > 0;
    return h(
      "li",
      { key: searching ? `found ${name}` : name },
      h(
        "details",
        { class: "pack", open: searching },
        h(
          "summary",
          {},
          icon("right"),
          h("strong", {}, name),
          h("span", { class: "muted" }, about),
          on > 0 ? tag(`${on} of ${rules.length} on`, "allow") : tag("off"),
        ),
        h(
          "ul",
          { class: "rows" },
          found.map((rule) => ruleRow(rule, exceptionBox(rule))),
        ),
      ),
    );
  }

  function search(text) {
    amend("hooks", { find: text }, "find");
    redraw();
  }

  return ({ rules, packs, gates }) => {
    const find = current().params.find ?? "";
    const words = find.toLowerCase().split(/\s+/).filter(Boolean);
    const own = [
      ...rules.map((rule) => ruleRow(rule)),
      ...gates.filter((gate) => gate.default !== "pass").map(defaultRow),
    ];
    const rows = packs.map((pack) => packRow(pack, words)).filter(Boolean);
    return [
      own.length > 0 &&
        section(
          "rules",
          "Rules",
          h("p", {}, "Deny beats ask, and ask beats allow."),
          h("ul", { class: "card rows" }, own),
        ),
      section(
        "packs",
        "Packs",
        h("p", {}, "Built-in sets of rules. The permission gate's ", code("packs"), " in hooks.json switches them on."),
        h(
          "div",
          { class: "filters single" },
          field("Search their rules", searchBox("find", find, "A command, a path or an id", search)),
        ),
        rows.length > 0
          ? h("ul", { class: "card rows" }, rows)
          : h("p", { class: "card nothing" }, "No rule of a pack has all of these words."),
      ),
    ];
  };
}
