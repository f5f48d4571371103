// The Approvals screen.

import { amend, current } from "./address.js";
import { get, post } from "./api.js";
import { argumentChanges, argumentList, oneLine } from "./args.js";
import { askCards, nameOf } from "./ask.js";
import { h, render } from "./dom.js";
import { count, moment, number, relative } from "./format.js";
import {
  action,
  approversOf,
  callerFacts,
  code,
  describeAnswer,
  empty,
  facts,
  failure,
  field,
  icon,
  menu,
  notice,
  searchBox,
  section,
  spans,
  tag,
} from "./widgets.js";

export const title = "Approvals";
export const about = "Calls that wait for a person. An answer never overrides a deny.";

// The most asks, and answers, that are drawn at once. A filter finds the others.
const maxShown = 100;

const rulesOf = (ask) => ask.asks.map((a) => a.rule || a.hook_id);

function fitsFilter(ask) {
  const { find = "", rule } = current().params;
  const text = [
    nameOf(ask),
    ask.key,
    ...callerFacts(ask).map(([, value]) => value),
    ...ask.fields.map((f) => f.text),
    ...rulesOf(ask),
  ]
    .join("\n")
    .toLowerCase();
  return (
    (!rule || rulesOf(ask).includes(rule)) &&
    find
      .toLowerCase()
      .split(/\s+/)
      .every((word) => text.includes(word))
  );
}

function describeRevocation({ remaining }) {
  if (remaining.length === 0) return "Revoked. The next such call is asked about again.";
  const { answer } = remaining[0];
  const who = approversOf(answer) || "somebody";
  const what = `${answer.approved ? "approved" : "rejected"} ${spans[answer.for]} by ${who}`;
  return `Revoked, but another answer still holds for such a call: ${what}.`;
}

export function mount(root, app) {
  let list;
  const askCard = askCards(app, draw);

  const revoke = (grant) =>
    app.act(async () => describeRevocation(await post("revoke", { key: grant.key, time: grant.time })));

  const grantRow = (grant) =>
    h(
      "li",
      { class: "grant", key: `${grant.key} ${grant.time}` },
      h(
        "details",
        {},
        h(
          "summary",
          {},
          icon("right"),
          grant.answer?.approved ? tag("Approved", "allow") : tag("Rejected", "deny"),
          h(
            "span",
            { class: "line" },
            h("strong", {}, nameOf(grant)),
            " ",
            code(oneLine(grant.edited_fields ?? grant.fields)),
          ),
          h(
            "span",
            { class: "muted said" },
            grant.answer && describeAnswer(grant.answer),
            ` · expires ${relative(grant.expires)}`,
          ),
        ),
        grant.edited_fields ? argumentChanges(grant.fields, grant.edited_fields) : argumentList(grant.fields),
        facts([["Rules", rulesOf(grant).join(", ")], ...callerFacts(grant), ["Answered", moment(grant.time)]]),
      ),
      app.may("answer") &&
        action("Revoke", () => revoke(grant), { "aria-label": `Revoke the answer for ${nameOf(grant)}` }),
    );

  function filters() {
    const { find = "", rule = "" } = current().params;
    const rules = [...list.waiting, ...list.grants].flatMap(rulesOf).sort();
    function select(changes, step) {
      amend("approvals", changes, step);
      draw();
    }
    return h(
      "form",
      { class: "filters double", key: "filters", "aria-label": "Filters", onsubmit: (event) => event.preventDefault() },
      field(
        "Search",
        searchBox("find", find, "Tool, text or user", (text) => select({ find: text }, "find")),
      ),
      field(
        "Rule",
        menu("rule", new Map([["", "Any"], ...rules.map((name) => [name, name])]), rule, (name) =>
          select({ rule: name }, Symbol()),
        ),
      ),
    );
  }

  function nothingWaits() {
    if (list.waiting.length > 0) return empty("approvals", "Nothing matches", "No ask that waits fits these filters.");
    if (app.state.approvals) return empty("approvals", "Nothing is waiting", "New asks appear here by themselves.");
    return empty(
      "approvals",
      "Approvals are off",
      "Put ",
      code('"approvals": {}'),
      " at the top of hooks.json. An ask that nobody can answer on the spot then waits here.",
    );
  }

  function tally(shown, all, noun, order) {
    const some = shown.length < all.length ? `${number(shown.length)} of ` : "";
    return all.length > 0 && h("p", {}, `${some}${count(all.length, noun)}, ${order} first`);
  }

  function draw() {
    const waiting = list.waiting.filter(fitsFilter).slice(0, maxShown);
    const grants = list.grants.filter(fitsFilter).slice(0, maxShown);
    const noGrants =
      list.grants.length > 0
        ? "None fits these filters."
        : "None. An answer is listed until it is used up, expires or is revoked.";
    render(
      root,
      list.error && failure("Some asks or answers cannot be read", list.error),
      !app.state.approvals &&
        list.waiting.length > 0 &&
        notice("warn", "This policy has approvals off, so an answer counts only where another switches them on."),
      (app.state.approvals || list.waiting.length > 0) && filters(),
      section(
        "waiting",
        "Waiting",
        tally(waiting, list.waiting, "ask", "oldest"),
        waiting.length > 0 ? waiting.map(askCard) : nothingWaits(),
      ),
      section(
        "grants",
        "Answers that hold",
        tally(grants, list.grants, "answer", "newest"),
        grants.length > 0
          ? h("ul", { class: "card rows" }, grants.map(grantRow))
          : h("p", { class: "card nothing" }, noGrants),
      ),
    );
  }

  return async (signal) => {
    list = await get("approvals", signal);
    draw();
  };
}
