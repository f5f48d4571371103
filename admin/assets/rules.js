// The rules and packs on the Hooks screen.

import { h } from "./dom.js";
import { count } from "./format.js";
import { code, icon, section, tag, verdictTag } from "./widgets.js";

function describeLimit({ calls, per, same, sum, max }) {
  if (sum) return `past ${max} for the sum of ${sum} per ${per}`;
  return `after ${count(calls, same ? "identical call" : "call")}${per ? ` per ${per}` : ""}`;
}

function ruleRow(rule) {
  const clauses = [
    ["if", rule.if], ...(rule.or ?? []).map((text) => ["or", text]), ...(rule.except ?? []).map((text) => ["except", text]),
    ["where", rule.where], ["for", rule.unvouched && "targets that nobody has vouched for"],
    ["limit", rule.limit && describeLimit(rule.limit)],
  ].filter(([, text]) => text);
  const layers = rule.gates.filter((gate) => gate.includes("@")).map((gate) => gate.slice(gate.indexOf("@") + 1));
  const tags = [rule.gates.length === 0 && tag("off"), rule.shadow && tag("shadow", "none"), layers.map((layer) => tag(`layer ${layer}`, "accent"))].flat().filter(Boolean);
  return h("li", { class: "rule" }, verdictTag(rule.action),
    h("div", { class: "about" },
      (rule.id || tags.length > 0) && h("div", { class: "title" }, rule.id && h("strong", {}, rule.id), tags),
      clauses.map(([name, text]) => h("p", { class: "clause" }, h("span", { class: "muted" }, name), code(text))),
      rule.reason && h("p", { class: "muted" }, rule.reason)));
}

function packRow({ name, about, rules }) {
  const on = rules.filter((rule) => rule.gates.length > 0).length;
  return h("li", { key: name }, h("details", { class: "pack" },
    h("summary", {}, icon("right"), h("strong", {}, name), h("span", { class: "muted" }, about), on > 0 ? tag(`${on} of ${rules.length} on`, "allow") : tag("off")),
    h("ul", { class: "rows" }, rules.map(ruleRow))));
}

export const ruleSections = ({ rules, packs }) => [
  rules.length > 0 && section("rules", "Rules", h("p", {}, "Deny beats ask, and ask beats allow."), h("ul", { class: "card rows" }, rules.map(ruleRow))),
  section("packs", "Packs", h("p", {}, "Built-in sets of rules. The permission gate's ", code("packs"), " in hooks.json switches them on."),
    h("ul", { class: "card rows" }, packs.map(packRow))),
];
