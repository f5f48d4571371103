// One row of the Activity screen, and what it opens into.

import { argumentChanges, argumentList, oneLine } from "./args.js";
import { h } from "./dom.js";
import { duration, moment, sentence } from "./format.js";
import { callerFacts, code, describeAnswer, facts, icon, tag, verdictTag } from "./widgets.js";

const row = (key, open, toggle, summary, detail) =>
  h("li", { class: "record", key },
    h("button", { class: "summary", "aria-expanded": String(open), onclick: toggle }, icon("right"), summary),
    open && h("div", { class: "detail" }, detail()));

const time = (at) => h("time", { datetime: at }, moment(at));

const objects = (step) => step.shadow && (step.verdict === "ask" || step.verdict === "deny");

export function callRow(call, open, toggle) {
  return row(call.cursor, open, toggle, [
    time(call.time), verdictTag(call.verdict),
    h("span", { class: "line" }, h("strong", {}, call.tool), " ", code(oneLine(call.fields))),
    h("span", { class: "marks" },
      call.rewritten_fields && tag("rewritten", "accent"), call.hooks?.some(objects) && tag("shadow", "none"),
      call.end?.withheld ? tag("withheld", "deny") : call.end?.failed && tag("failed", "ask"),
      h("span", { class: "muted" }, call.answer?.by ? `by ${call.answer.by}` : call.rule || call.hook_id)),
  ], () => callDetail(call));
}

function callDetail(call) {
  const session = call.session_id && h("a", { href: `#/activity?${new URLSearchParams({ session: call.session_id })}` }, call.session_id);
  return [
    call.answer && h("p", { class: `outcome ${call.answer.approved ? "allow" : "deny"}` }, describeAnswer(call.answer)),
    !call.answer && call.reason && h("p", { class: `outcome ${call.verdict}` }, sentence(call.reason)),
    h("div", {},
      h("h4", {}, call.rewritten_fields ? "Arguments, and what a hook changed" : "Arguments"),
      call.rewritten_fields ? argumentChanges(call.fields, call.rewritten_fields) : argumentList(call.fields),
      call.inexact && h("p", { class: "muted small" }, "Secrets in them are masked, or they were cut short.")),
    h("div", {}, h("h4", {}, "Hooks, in order"), steps(call)),
    facts([...callerFacts({ ...call, session_id: session }), ["Call", call.call_id]]),
  ];
}

function steps({ hooks = [], end }) {
  if (hooks.length === 0 && !end) return h("p", { class: "muted" }, "No hook matched this call.");
  const longest = Math.max(1, ...[...hooks, ...(end?.hooks ?? [])].map((step) => step.duration_ns));
  const item = (mark, name, detail, took) => h("li", {}, mark, h("div", { class: "about" }, h("div", { class: "title" }, name), detail && h("p", { class: "muted" }, detail)), took);
  const step = (s) =>
    item(verdictTag(s.verdict), [code(s.hook_id), s.rule && tag(s.rule), s.recheck && tag("asked again", "accent"), s.shadow && tag("shadow: changed nothing", "none")], s.detail,
      s.duration_ns > 0 && h("span", { class: "took" }, duration(s.duration_ns), h("span", { class: "meter", style: { width: `${(100 * s.duration_ns) / longest}%` } })));
  const ending = end?.withheld ? "The tool ran, and its result was withheld" : end?.failed ? "The tool failed" : "The tool ran";
  return h("ol", { class: "steps" },
    hooks.map(step),
    end && [item(tag("Tool"), h("strong", {}, ending), end.error, end.duration_ns > 0 && h("span", { class: "took" }, duration(end.duration_ns))), end.hooks?.map(step)]);
}

export function runRow(run, key, open, toggle) {
  const idle = run.status === "skipped" || run.status === "advisory";
  return row(key, open, toggle, [
    time(run.started_at), idle ? tag(run.status) : verdictTag(run.verdict),
    h("span", { class: "line" }, h("strong", {}, run.name || run.hook_id), " ", code(run.target_event), " ", h("span", { class: "muted" }, run.detail)),
    h("span", { class: "marks" }, run.shadow && tag("shadow", "none"), run.recheck && tag("asked again", "accent"), run.duration_ns > 0 && h("span", { class: "muted" }, duration(run.duration_ns))),
  ], () => [
    run.detail && h("p", { class: `outcome ${run.verdict}` }, sentence(run.detail)),
    run.output && h("pre", { class: "args" }, run.output),
    facts([["Hook", run.hook_id], ["Kind", run.kind], ["Status", run.status], ["Session", run.session_id], ["Call", run.call_id], ["Exit code", run.process && String(run.process.exit_code)]]),
  ]);
}
