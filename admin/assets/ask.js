// The card of an ask that waits, with the ways to answer it.

import { addressOf, sessionAddress } from "./address.js";
import { post } from "./api.js";
import { argumentChanges, argumentList } from "./args.js";
import { h } from "./dom.js";
import { editedArguments, editor } from "./edit.js";
import { moment, relative, sentence } from "./format.js";
import { showFailure } from "./toast.js";
import {
  action,
  callerFacts,
  code,
  describeAnswer,
  describeRequirement,
  effectList,
  facts,
  field,
  icon,
  notice,
  spans,
  tag,
} from "./widgets.js";

export const nameOf = (ask) => ask.tool || ask.event;

const spanButtons = {
  once: { text: "Approve once", class: "primary" },
  session: { text: "For this session", title: "This exact call, for as long as the session lasts" },
  rule: { text: "For the rule", title: "Every call of this session that only these rules ask about" },
  always: { text: "Always", title: "This exact call, in any session, for 90 days" },
};

const stillWaits = (ask) => Date.parse(ask.waits_until) > Date.now();

const whoIsNeeded = (ask) => [...new Set(ask.needs.map((need) => describeRequirement(need.approval)))].join(", and ");

function describeOutcome(ask) {
  const { answer } = ask;
  if (!answer) return `Your approval is saved. The call still needs ${whoIsNeeded(ask)}.`;
  if (!answer.approved)
    return stillWaits(ask) ? "Rejected. The agent is told now." : "Rejected. The agent is told when it tries again.";
  const next = stillWaits(ask) ? "The call goes on." : "The agent can make the call again.";
  return `Approved ${spans[answer.for]}${answer.args ? " with an edit, which the gates judge anew" : ""}. ${next}`;
}

function header(ask) {
  const ends = stillWaits(ask)
    ? `the call waits until ${moment(ask.waits_until, "minute")}`
    : `expires ${relative(ask.expires)}`;
  return h(
    "header",
    {},
    h("h3", {}, code(nameOf(ask))),
    h("span", { class: "muted", title: moment(ask.time) }, `Asked ${relative(ask.time)} · ${ends}`),
  );
}

const reasonRow = (a) =>
  h("li", {}, h("p", {}, sentence(a.reason) || "No reason was given."), h("code", { class: "muted" }, a.hook_id));

function rewriteRemark(ask, audited) {
  const link = audited &&
    ask.call_id &&
    !stillWaits(ask) && [" ", h("a", { href: addressOf("activity", { call: ask.call_id }) }, "See what it sent")];
  return h(
    "p",
    { class: "remark accent rewritten" },
    icon("info"),
    h(
      "span",
      {},
      "The agent sent other arguments. ",
      code(ask.rewritten_by.join(", ")),
      " rewrote them to these.",
      link,
    ),
  );
}

function votesPart(ask) {
  const voteRow = (vote) =>
    h(
      "li",
      { key: vote.person },
      h(
        "p",
        {},
        describeAnswer({ ...vote, approved: true }),
        " ",
        vote.roles?.map((role) => tag(role)),
        " ",
        h("span", { class: "muted" }, relative(vote.time)),
      ),
      vote.edited_fields && argumentChanges(ask.fields, vote.edited_fields),
    );
  return h(
    "div",
    { class: "votes", key: "votes" },
    ask.votes && h("ul", {}, ask.votes.map(voteRow)),
    h("p", { class: "needs" }, h("strong", {}, ask.votes ? "Still needed: " : "Needed: "), whoIsNeeded(ask)),
  );
}

function whoAsks(ask) {
  const session = ask.session_id && h("a", { href: sessionAddress(ask.session_id) }, ask.session_id);
  return facts([...callerFacts({ ...ask, session_id: session }), ["Key", code(ask.key)]]);
}

// askCards returns the function that draws the card of an ask. It calls redraw when a card has changed.
export function askCards(app, redraw) {
  const reasons = new Map(); // as typed, by the key of the ask
  const edits = new Map(); // the fields as typed, for the asks that are being edited

  // answer takes the arguments as JSON text, which JavaScript must not parse.
  function answer(ask, choice, args) {
    const body = JSON.stringify({ key: ask.key, reason: reasons.get(ask.key)?.trim(), ...choice });
    app.act(async () => {
      const answered = await post("answer", args ? `{"args":${args},${body.slice(1)}` : body);
      reasons.delete(ask.key);
      edits.delete(ask.key);
      return describeOutcome(answered);
    });
  }

  function setEdit(ask, fields) {
    if (fields) edits.set(ask.key, fields);
    else edits.delete(ask.key);
    redraw();
  }

  function approveEdit(ask) {
    let args;
    try {
      args = editedArguments(edits.get(ask.key));
    } catch (error) {
      showFailure(error.message);
      return;
    }
    answer(ask, { approved: true, for: "once" }, args);
  }

  function approveButtons(ask) {
    if (edits.has(ask.key))
      return action("Approve the edit", () => approveEdit(ask), { class: "primary", key: "own edit" });
    const latest = ask.votes?.at(-1);
    if (latest?.edit) {
      return [
        action("Approve with their edit", () => answer(ask, { approved: true, for: "once" }, latest.edit), {
          class: "primary",
          key: latest.time,
        }),
        action("Approve unedited", () => answer(ask, { approved: true, for: "once" }), { key: "unedited" }),
      ];
    }
    return ask.spans.map((span) => {
      const { text, ...props } = spanButtons[span];
      return action(text, () => answer(ask, { approved: true, for: span }), { key: span, ...props });
    });
  }

  function answerForm(ask) {
    const editing = edits.has(ask.key);
    const editable = ask.kind === "pre_tool" && ask.fields.length > 0;
    const toggleEdit = () => setEdit(ask, !editing && (ask.votes?.at(-1).edited_fields ?? ask.fields));
    const reason = h("input", {
      name: "reason",
      value: reasons.get(ask.key) ?? "",
      maxlength: 2000,
      autocomplete: "off",
      placeholder: "The agent reads it if you reject",
      oninput: (event) => reasons.set(ask.key, event.target.value),
    });
    return h(
      "form",
      { class: "answer", key: "answer", onsubmit: (event) => event.preventDefault() },
      field("Reason (optional)", reason),
      h(
        "div",
        { class: "buttons" },
        approveButtons(ask),
        editable &&
          h(
            "button",
            { type: "button", key: "edit", "aria-expanded": String(editing), onclick: toggleEdit },
            editing ? "Drop the edit" : "Edit",
          ),
        action("Reject", () => answer(ask, { approved: false }), { class: "danger", key: "reject" }),
      ),
    );
  }

  return (ask) =>
    h(
      "article",
      { class: "card waiting", key: ask.key, "aria-label": `Ask about ${nameOf(ask)}` },
      header(ask),
      h("ul", { class: "reasons" }, ask.asks.map(reasonRow)),
      ask.notify_error && notice("warn", `Nobody may have been told of it: ${ask.notify_error}`),
      ask.rewritten_by && rewriteRemark(ask, app.state.audit),
      argumentList(ask.fields),
      h(
        "div",
        { class: "columns", key: "columns" },
        h("div", {}, h("h4", {}, "Who asks"), whoAsks(ask)),
        ask.tool && h("div", {}, h("h4", {}, "Effects"), effectList(ask.effects, ask.doubt)),
      ),
      ask.needs.length > 0 && votesPart(ask),
      edits.has(ask.key) && editor(ask, edits.get(ask.key), (fields) => setEdit(ask, fields)),
      app.may("answer") && answerForm(ask),
    );
}
