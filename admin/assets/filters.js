// The filters of the Activity screen.

import { h } from "./dom.js";
import { moment } from "./format.js";
import { field, menu, searchBox, verdicts } from "./widgets.js";

export const filterNames = ["session", "tool", "verdict", "hook", "since", "until", "call"];

const periods = new Map([
  ["", "All time"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
]);

// An end of a period is a time, or how long ago that was, or whatever was typed into the address.
function describeEnd(text) {
  if (/^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text))) return moment(text, "minute");
  return /^\d[\d.hmsd]*[hmsd]$/.test(text) ? `${text} ago` : text;
}

function periodMenu({ since, until }, select) {
  const choose = (value) => select({ since: value, until: "" });
  if (!until && periods.has(since)) return menu("since", periods, since, choose);
  let own = `${describeEnd(since)} – ${describeEnd(until)}`;
  if (!since) own = `Until ${describeEnd(until)}`;
  if (!until) own = `Since ${describeEnd(since)}`;
  return menu("since", new Map([...periods, ["own", own]]), "own", choose);
}

function verdictButtons(list, select) {
  const chosen = list.split(",").filter((name) => Object.hasOwn(verdicts, name));
  function button([name, text]) {
    const pressed = chosen.includes(name);
    const next = pressed ? chosen.filter((other) => other !== name) : [...chosen, name];
    return h(
      "button",
      {
        type: "button",
        class: name,
        "aria-pressed": String(pressed),
        onclick: () => select({ verdict: next.join(",") }),
      },
      text,
    );
  }
  return h("div", { class: "chips", role: "group", "aria-label": "Verdicts" }, Object.entries(verdicts).map(button));
}

// filterForm suggests the names that are known. It calls select with what has changed, and with
// the name of the field if that is being typed in.
export function filterForm(filter, known, select) {
  const typed = (name, placeholder, suggestions) =>
    searchBox(name, filter[name], placeholder, (text) => select({ [name]: text }, name), suggestions);
  const hooks = new Map([["", "Any"], ...known.hookIDs.map((id) => [id, id])]);
  return h(
    "form",
    { class: "filters", key: "filters", "aria-label": "Filters", onsubmit: (event) => event.preventDefault() },
    field("Session", typed("session", "The start of its id", known.sessions)),
    field("Tool", typed("tool", "Any", known.tools)),
    field(
      "Hook",
      menu("hook", hooks, filter.hook, (hook) => select({ hook })),
    ),
    field("Period", periodMenu(filter, select)),
    known.hasVerdicts && verdictButtons(filter.verdict, select),
  );
}
