// Shows the arguments of a call, from the fields that the server has made of them.

import { diff } from "./diff.js";
import { h } from "./dom.js";

// A string that could be taken for nothing, or for another type, keeps its quotes.
const needsQuotes = /^(-?\d[\d.eE+-]*|true|false|null|[\[{"][^]*|\s[^]*|[^]*\s|)$/;

const textOf = (field) =>
  field.string && needsQuotes.test(field.text) && !field.text.includes("\n") ? JSON.stringify(field.text) : field.text;

const row = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));

// argumentList cuts nothing: whoever approves has to see the whole call.
export function argumentList(fields) {
  if (fields.length === 0) return h("p", { class: "args muted" }, "No arguments");
  return h(
    "dl",
    { class: "args" },
    fields.map((f) => row(f.name, textOf(f))),
  );
}

export function oneLine(fields) {
  const text =
    fields.length === 1 ? textOf(fields[0]) : fields.map((f) => `${f.name}: ${textOf(f).slice(0, 200)}`).join("  ·  ");
  return text.slice(0, 300).replaceAll("\n", " ⏎ ");
}

function block({ kind, parts }) {
  const mark = kind === "removed" ? "del" : "ins";
  return h(
    "div",
    { class: `lines ${kind}` },
    parts.map(({ text, changed }) => (changed ? h(mark, {}, text) : text)),
  );
}

// argumentChanges shows each argument as it came and as it was left.
export function argumentChanges(before, after) {
  const [old, now] = [before, after].map((fields) => new Map(fields.map((f) => [f.name, textOf(f)])));
  const names = [...new Set([...old.keys(), ...now.keys()])];
  return h(
    "dl",
    { class: "args" },
    names.map((name) => row(name, diff(old.get(name), now.get(name)).map(block))),
  );
}
