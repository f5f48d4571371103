// The address holds the screen and all that selects what it shows, so that a reload, a link and
// the Back button lead to the same view.

import { queryOf } from "./api.js";

export const addressOf = (screen, params = {}) => `#/${screen}${queryOf(params)}`;

export function current() {
  const [, screen, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { screen, params: Object.fromEntries(new URLSearchParams(query)) };
}

let lastStep; // as given to amend

// amend changes some parameters of the present screen. Changes in a row that name the same step,
// such as the keys typed into one field, are one entry of the history. With no step there is no new entry.
export function amend(screen, changes, step) {
  const address = addressOf(screen, { ...current().params, ...changes });
  if (step && step !== lastStep) history.pushState(null, "", address);
  else history.replaceState(null, "", address);
  lastStep = step;
}

for (const type of ["hashchange", "focusout"]) addEventListener(type, () => (lastStep = undefined));

// callKey tells a line of the audit trail from the others, and starts with its time.
export const callKey = (call) => `${call.time} ${call.call_id ?? ""}`.trim();

export const callAddress = (call) => addressOf("activity", { view: call.type && "events", open: callKey(call) });

// The calls that have no session id are a session too.
export const sessionAddress = (id) => addressOf("sessions", id ? { id } : { unnamed: "1" });
