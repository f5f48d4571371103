// The Approvals screen.

import { get, post } from "./api.js";
import { argumentList, oneLine } from "./args.js";
import { h, render } from "./dom.js";
import { count, moment, relative, sentence } from "./format.js";
import { callerFacts, code, describeAnswer, effectList, empty, facts, failure, field, icon, notice, section, spans, tag } from "./widgets.js";

export const title = "Approvals";
export const about = "Calls that wait for a person. An answer covers that exact call, and never overrides a deny.";

// When an ask goes, another moves under the pointer. For so many milliseconds a
// click is taken to be meant for the old one.
const settleTime = 700;

const nameOf = (ask) => ask.tool || ask.event;

export function mount(root, app) {
  let list = { waiting: [], grants: [] };
  let settling = null;

  function answer(ask, form, body, done) {
    const reason = form.elements.reason.value.trim();
    return app.act(() => post("answer", { key: ask.key, reason, ...body }), done);
  }

  function answerForm(ask) {
    const button = (text, kind, body, done) =>
      h("button", { type: "button", class: kind, disabled: settling !== null, onclick: (e) => answer(ask, e.currentTarget.form, body, done) }, text);
    const approve = (span, text, kind) => button(text, kind, { approved: true, for: span }, `Approved ${spans[span]}. The agent can make the call again.`);
    return h("form", { class: "answer", key: "answer", onsubmit: (e) => e.preventDefault() },
      field("Reason (optional)", h("input", { name: "reason", maxlength: 2000, autocomplete: "off", placeholder: "The agent reads it if you reject" })),
      h("div", { class: "buttons" },
        approve("once", "Approve once", "primary"), approve("session", "For this session", ""), approve("always", "Always", ""),
        button("Reject", "danger", { approved: false }, "Rejected. The agent is told when it tries again.")));
  }

  const askCard = (ask) =>
    h("article", { class: "card waiting", key: ask.key, "aria-label": `Ask about ${nameOf(ask)}` },
      h("header", {}, h("h3", {}, code(nameOf(ask))), h("span", { class: "muted", title: moment(ask.time) }, `Asked ${relative(ask.time)} · expires ${relative(ask.expires)}`)),
      h("ul", { class: "reasons" }, ask.asks.map((a) => h("li", {}, h("p", {}, sentence(a.reason) || "No reason was given."), h("code", { class: "muted" }, a.hook_id)))),
      argumentList(ask.fields),
      h("div", { class: "columns" },
        h("div", {}, h("h4", {}, "Who asks"), facts([...callerFacts(ask), ["Key", code(ask.key)]])),
        ask.tool && h("div", {}, h("h4", {}, "Effects"), effectList(ask.effects, ask.doubt))),
      app.state.can_change && answerForm(ask));

  const grantRow = (grant) =>
    h("li", { class: "grant", key: `${grant.key} ${grant.time}` },
      h("details", {},
        h("summary", {}, icon("right"), grant.answer?.approved ? tag("Approved", "allow") : tag("Rejected", "deny"),
          h("span", { class: "line" }, h("strong", {}, nameOf(grant)), " ", code(oneLine(grant.fields))),
          h("span", { class: "muted said" }, grant.answer && describeAnswer(grant.answer), ` · expires ${relative(grant.expires)}`)),
        argumentList(grant.fields), facts([...callerFacts(grant), ["Answered", moment(grant.time)]])),
      app.state.can_change && h("button", {
        "aria-label": `Revoke the answer for ${nameOf(grant)}`, disabled: settling !== null,
        onclick: () => app.act(() => post("revoke", { key: grant.key, time: grant.time }), "Revoked. The next such call is asked about again."),
      }, "Revoke"));

  function draw() {
    const { waiting, grants, error } = list;
    const off = ["Put ", code('"approvals": {}'), " at the top of hooks.json. An ask that nobody can answer on the spot then waits here."];
    render(root,
      error && failure("Some asks or answers cannot be read", error),
      !app.state.approvals && waiting.length > 0 && notice("warn", "This policy has approvals off, so an answer counts only where another switches them on."),
      section("waiting", "Waiting", waiting.length > 0 && h("p", {}, `${count(waiting.length, "ask")}, oldest first`),
        waiting.map(askCard),
        waiting.length === 0 && (app.state.approvals
          ? empty("approvals", "Nothing is waiting", "New asks appear here by themselves.")
          : empty("approvals", "Approvals are off", off))),
      section("grants", "Answers that hold", null,
        grants.length > 0
          ? h("ul", { class: "card rows" }, grants.map(grantRow))
          : h("p", { class: "card nothing" }, "None. An answer is listed until it is used up, expires or is revoked.")));
  }

  return async (signal) => {
    const fresh = await get("approvals", signal);
    if (list.waiting.some((ask, i) => fresh.waiting[i]?.key !== ask.key)) {
      clearTimeout(settling);
      settling = setTimeout(() => {
        settling = null;
        draw();
      }, settleTime);
    }
    list = fresh;
    draw();
  };
}
