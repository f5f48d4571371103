// Shows the arguments of a call, from the fields that the server has made of them.

import { h } from "./dom.js";

// A string that could be taken for nothing, or for another type, keeps its quotes.
const needsQuotes = /^(-?\d[\d.eE+-]*|true|false|null|[\[{"][^]*|\s[^]*|[^]*\s|)$/;

const textOf = (field) => (field.string && needsQuotes.test(field.text) && !field.text.includes("\n") ? JSON.stringify(field.text) : field.text);

const row = (name, value, mark = "") => h("div", { class: mark }, h("dt", {}, name), h("dd", {}, value));

// argumentList cuts nothing: whoever approves has to see the whole call.
export function argumentList(fields) {
  if (fields.length === 0) return h("p", { class: "args muted" }, "No arguments");
  return h("dl", { class: "args" }, fields.map((f) => row(f.name, textOf(f))));
}

export function oneLine(fields) {
  const text = fields.length === 1 ? textOf(fields[0]) : fields.map((f) => `${f.name}: ${textOf(f).slice(0, 200)}`).join("  ·  ");
  return text.slice(0, 300).replaceAll("\n", " ⏎ ");
}

// argumentChanges shows each argument as it came and as the hooks left it.
export function argumentChanges(before, after) {
  const [old, now] = [before, after].map((fields) => new Map(fields.map((f) => [f.name, textOf(f)])));
  return h("dl", { class: "args" }, [...new Set([...old.keys(), ...now.keys()])].map((name) => {
    const [was, is] = [old.get(name), now.get(name)];
    if (was === is) return row(name, was);
    return [
      was !== undefined && row(`− ${name}`, marked("del", was, is ?? ""), "removed"),
      is !== undefined && row(`+ ${name}`, marked("ins", is, was ?? ""), "added"),
    ];
  }));
}

// marked wraps the words of text that are left when the start and the end that it
// shares with other are taken away.
function marked(tag, text, other) {
  const [a, b] = [text, other].map((s) => s.match(/\s+|\S+/g) ?? []);
  const most = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  const changed = a.slice(start, a.length - end).join("");
  return [a.slice(0, start).join(""), changed && h(tag, {}, changed), a.slice(a.length - end).join("")];
}
