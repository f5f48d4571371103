// Puts the lines of the audit trail that are no calls into words.

import { oneLine } from "./args.js";
import { h } from "./dom.js";
import { code } from "./widgets.js";

const subject = (line) => [
  h("strong", {}, line.tool || line.event),
  " ",
  code(oneLine(line.rewritten_fields ?? line.fields)),
];

// describeEvent returns the label of a line, the tone of that, and its text.
export function describeEvent(line) {
  switch (line.type) {
    case "answer":
      return line.answer?.approved
        ? { label: "Approved", tone: "allow", text: subject(line) }
        : { label: "Rejected", tone: "deny", text: subject(line) };
    case "revocation":
      return { label: "Revoked", tone: "accent", text: subject(line) };
    case "block":
      return { label: "Blocked", tone: "deny", text: [h("strong", {}, line.event), " ", line.reason] };
    case "clearing":
      return { label: "Cleared", tone: "accent", text: ["The mark ", code(line.cleared)] };
    case "undo":
      return {
        label: "Undone",
        tone: "accent",
        text: line.reason ? code(line.reason) : ["The copy ", code(line.undone)],
      };
    case "policy":
      return { label: "Policy", tone: "accent", text: line.reason || code(line.changed?.join(", ") ?? "its settings") };
    default:
      return { label: line.type, tone: "pass", text: line.reason };
  }
}
