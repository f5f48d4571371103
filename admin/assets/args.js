// Shows the arguments of a call, from the fields that the server has made of them.

import { diff } from "./diff.js";
import { h } from "./dom.js";
import { isRightToLeftProse, prose } from "./text.js";

const maxFieldsInLine = 12;

// A string that could be taken for nothing, or for another type, keeps its quotes.
const needsQuotes = /^(-?\d[\d.eE+-]*|true|false|null|[\[{"][^]*|\s[^]*|[^]*\s|)$/;

const textOf = (field) =>
  field.string && needsQuotes.test(field.text) && !field.text.includes("\n") ? JSON.stringify(field.text) : field.text;

const row = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));

// A sentence runs in its own direction. All else runs from left to right, as a program reads it.
const valueOf = (text) => (isRightToLeftProse(text) ? h("div", { dir: "rtl" }, prose(text)) : text);

// argumentList cuts nothing: whoever approves has to see the whole call.
export function argumentList(fields) {
  if (fields.length === 0) return h("p", { class: "args muted" }, "No arguments");
  return h(
    "dl",
    { class: "args" },
    fields.map((f) => row(f.name, valueOf(textOf(f)))),
  );
}

// oneLine returns the start of the arguments, for a row.
export function oneLine(fields) {
  function start(field, length) {
    const text = textOf(field);
    const line = text.slice(0, length).replaceAll("\n", " ⏎ ");
    return isRightToLeftProse(text) ? prose(line) : line;
  }
  if (fields.length === 1) return start(fields[0], 300);
  return fields.slice(0, maxFieldsInLine).map((f, i) => [i > 0 && "  ·  ", `${f.name}: `, start(f, 200)]);
}

function block({ kind, parts }, isProse) {
  const mark = kind === "removed" ? "del" : "ins";
  function part({ text, changed }) {
    const content = isProse ? prose(text) : text;
    return changed ? h(mark, {}, content) : content;
  }
  return h("div", { class: `lines ${kind}`, dir: isProse && "rtl" }, parts.map(part));
}

function changes(old, now) {
  const isProse = [old, now].every((text) => text === undefined || isRightToLeftProse(text));
  return diff(old, now).map((lines) => block(lines, isProse));
}

// argumentChanges shows each argument as it came and as it was left.
export function argumentChanges(before, after) {
  const [old, now] = [before, after].map((fields) => new Map(fields.map((f) => [f.name, textOf(f)])));
  const names = [...new Set([...old.keys(), ...now.keys()])];
  return h(
    "dl",
    { class: "args" },
    names.map((name) => row(name, changes(old.get(name), now.get(name)))),
  );
}
