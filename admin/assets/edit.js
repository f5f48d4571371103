// Editing the arguments of an ask, one by one.

import { argumentChanges } from "./args.js";
import { h } from "./dom.js";
import { field, plainText } from "./widgets.js";

const maxRows = 12;

// editedArguments returns the fields as JSON text. A value that is no string goes in as it was
// typed, so a large number keeps its digits.
export function editedArguments(fields) {
  function member({ name, text, string }) {
    const value = string ? JSON.stringify(text) : text;
    try {
      JSON.parse(value);
    } catch (error) {
      throw new Error(`The value of ${name} is not JSON: ${error.message}`);
    }
    return `${JSON.stringify(name)}:${value}`;
  }
  return `{${fields.map(member).join(",")}}`;
}

// editor calls change with all the fields when one has been typed in.
export function editor(ask, fields, change) {
  function box(f, i) {
    const rows = Math.min(f.text.split("\n").length, maxRows);
    const oninput = (event) => change(fields.with(i, { ...f, text: event.target.value }));
    return field(
      f.string ? f.name : `${f.name}, as JSON`,
      h("textarea", { value: f.text, rows, oninput, ...plainText }),
    );
  }
  const changed = JSON.stringify(fields) !== JSON.stringify(ask.fields);
  return h(
    "div",
    { class: "editor", key: "editor" },
    fields.map(box),
    ask.masked &&
      h("p", { class: "muted small" }, "Leave a masked value as it is, and the tool gets the secret behind it."),
    changed &&
      h(
        "div",
        {},
        h("h4", {}, "What the tool would get, once the gates have judged it"),
        argumentChanges(ask.fields, fields),
      ),
  );
}
