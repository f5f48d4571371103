// One row of the Activity screen, and what it opens into.

import { callAddress, callKey, sessionAddress } from "./address.js";
import { argumentChanges, argumentList, oneLine } from "./args.js";
import { h } from "./dom.js";
import { describeEvent } from "./events.js";
import { duration, moment, sentence } from "./format.js";
import { approversOf, callerFacts, code, describeAnswer, facts, icon, tag, verdictTag } from "./widgets.js";

const row = ({ key, open, toggle, footer }, summary, detail) =>
  h(
    "li",
    { class: "record", key },
    h("button", { class: "summary", "aria-expanded": String(open), onclick: toggle }, icon("right"), summary),
    open && h("div", { class: "detail" }, detail()),
    footer,
  );

const time = (at) => h("time", { datetime: at }, moment(at));

const sessionCell = (id) => h("code", { class: "session muted", title: id && `Session ${id}` }, id);

function whoDecided({ answer, rule, hook_id: hook }) {
  if (!answer?.by) return rule || hook;
  return `${answer.approved ? "approved" : "rejected"} by ${approversOf(answer)}`;
}

// shadowTag shows the strongest objection of the rules that decide nothing.
function shadowTag(hooks = []) {
  const verdict = ["deny", "ask"].find((verdict) => hooks.some((step) => step.shadow && step.verdict === verdict));
  return verdict && tag(`shadow ${verdict}`, "none");
}

function endTag(end) {
  if (end?.withheld) return tag("withheld", "deny");
  return end?.failed && tag("failed", "ask");
}

// callRow shows the arguments as the tool got them. The view says whether the row is open, and has
// its toggle. In a session's timeline it also has more tags, and a footer.
export function callRow(call, view) {
  if (call.type) return eventRow(call, view);
  const summary = [
    time(call.time),
    verdictTag(call.verdict),
    !view.inSession && sessionCell(call.session_id),
    h("span", { class: "line" }, h("strong", {}, call.tool), " ", code(oneLine(call.rewritten_fields ?? call.fields))),
    h(
      "span",
      { class: "marks" },
      h("span", { class: "muted" }, whoDecided(call)),
      view.tags,
      call.rewritten_fields && tag("rewritten", "accent"),
      shadowTag(call.hooks),
      endTag(call.end),
    ),
  ];
  return row({ key: callKey(call), ...view }, summary, () => callDetail(call));
}

// eventRow is for a line of the audit trail that is no call.
function eventRow(line, view) {
  const { label, tone, text } = describeEvent(line);
  const summary = [
    time(line.time),
    h("span", { class: `tag verdict ${tone}` }, label),
    !view.inSession && sessionCell(line.session_id),
    h("span", { class: "line" }, text),
    h("span", { class: "marks muted" }, line.by ? `by ${line.by}` : line.rule || line.hook_id),
  ];
  return row({ key: callKey(line), ...view }, summary, () => [
    line.answer && h("p", { class: `outcome ${line.answer.approved ? "allow" : "deny"}` }, describeAnswer(line.answer)),
    line.type === "block" && h("p", { class: "outcome deny" }, sentence(line.reason ?? "")),
    line.fields.length > 0 && h("div", {}, argumentsOf(line)),
    line.hooks && h("div", {}, h("h4", {}, "Hooks, in order"), steps(line)),
    facts([["By", line.by], ["Changed", line.changed?.join(", ")], ["Copy", line.undone], ...whereFacts(line)]),
  ]);
}

function whereFacts(call) {
  const session = call.session_id && h("a", { href: sessionAddress(call.session_id) }, call.session_id);
  const link = h("a", { class: "permalink", href: callAddress(call) }, call.call_id || "Link to it");
  return [...callerFacts({ ...call, session_id: session }), [call.type ? "Line" : "Call", link]];
}

function argumentsOf(call) {
  if (!call.rewritten_fields) return [h("h4", {}, "Arguments"), argumentList(call.fields)];
  const rewriters = new Set(call.hooks?.filter((step) => step.rewrote).map((step) => step.hook_id));
  if (call.answer?.args) rewriters.add(call.answer.by || "the approver");
  const who = [...rewriters].join(" and ") || "a hook";
  return [h("h4", {}, `Arguments, and what ${who} changed`), argumentChanges(call.fields, call.rewritten_fields)];
}

function callDetail(call) {
  return [
    call.answer && h("p", { class: `outcome ${call.answer.approved ? "allow" : "deny"}` }, describeAnswer(call.answer)),
    !call.answer && call.reason && h("p", { class: `outcome ${call.verdict}` }, sentence(call.reason)),
    h(
      "div",
      {},
      argumentsOf(call),
      call.inexact && h("p", { class: "muted small" }, "Secrets in them are masked, or they were cut short."),
    ),
    h("div", {}, h("h4", {}, "Hooks, in order"), steps(call)),
    facts(whereFacts(call)),
  ];
}

function steps({ hooks = [], end }) {
  if (hooks.length === 0 && !end) return h("p", { class: "muted" }, "No hook matched this call.");
  const longest = Math.max(1, ...[...hooks, ...(end?.hooks ?? [])].map((step) => step.duration_ns));
  const item = (mark, name, detail, took) =>
    h(
      "li",
      {},
      mark,
      h("div", { class: "about" }, h("div", { class: "title" }, name), detail && h("p", { class: "muted" }, detail)),
      took,
    );
  const step = (s) =>
    item(
      verdictTag(s.verdict),
      [
        code(s.hook_id),
        s.rule && tag(s.rule),
        s.rewrote && tag("rewrote it", "accent"),
        s.recheck && tag("asked again", "accent"),
        s.shadow && tag("shadow: changed nothing", "none"),
      ],
      s.detail,
      s.duration_ns > 0 &&
        h(
          "span",
          { class: "took" },
          duration(s.duration_ns),
          h("span", { class: "meter", style: { width: `${(100 * s.duration_ns) / longest}%` } }),
        ),
    );
  let ending = end?.failed ? "The tool failed" : "The tool ran";
  if (end?.withheld) ending = "The tool ran, and its result was withheld";
  return h(
    "ol",
    { class: "steps" },
    hooks.map(step),
    end && [
      item(
        tag("Tool"),
        h("strong", {}, ending),
        end.error,
        end.duration_ns > 0 && h("span", { class: "took" }, duration(end.duration_ns)),
      ),
      end.hooks?.map(step),
    ],
  );
}

export function runRow(run, view) {
  const idle = run.status === "skipped" || run.status === "advisory";
  return row(
    view,
    [
      time(run.started_at),
      idle ? tag(run.status) : verdictTag(run.verdict),
      sessionCell(run.session_id),
      h(
        "span",
        { class: "line" },
        h("strong", {}, run.name || run.hook_id),
        " ",
        code(run.target_event),
        " ",
        h("span", { class: "muted" }, run.detail),
      ),
      h(
        "span",
        { class: "marks" },
        run.shadow && tag("shadow", "none"),
        run.rewrote && tag("rewrote it", "accent"),
        run.recheck && tag("asked again", "accent"),
        run.duration_ns > 0 && h("span", { class: "muted" }, duration(run.duration_ns)),
      ),
    ],
    () => [
      run.detail && h("p", { class: `outcome ${run.verdict}` }, sentence(run.detail)),
      run.output && h("pre", { class: "args" }, run.output),
      facts([
        ["Hook", run.hook_id],
        ["Kind", run.kind],
        ["Status", run.status],
        ["Session", run.session_id],
        ["Call", run.call_id],
        ["Exit code", run.process && String(run.process.exit_code)],
      ]),
    ],
  );
}
