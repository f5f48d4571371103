// The Activity screen: calls of the audit trail, or else the run log.

import { get } from "./api.js";
import { callRow, runRow } from "./call.js";
import { chart } from "./chart.js";
import { h, render } from "./dom.js";
import { moment } from "./format.js";
import { choice, code, empty, field, notice, section, verdicts } from "./widgets.js";

export const title = "Activity";
export const about = "What agents have tried, and what the hooks made of it.";

const filterNames = ["session", "tool", "verdict", "hook", "since", "until", "call"];
const periods = { "": "All time", "1h": "Last hour", "24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days" };
const chartLife = 30_000; // milliseconds, unless a new call comes first

export function mount(root, app, params) {
  const filter = Object.fromEntries(filterNames.map((name) => [name, params[name] ?? ""]));
  const opened = new Set();
  let view = params.view; // "calls" or "runs"; unset, it follows the policy
  let hookIDs, page, runs, plot;
  let loaded = {}; // for which query and newest call the chart was loaded, and when
  let extended = false;
  let typing;

  const showsCalls = () => (view ? view === "calls" : app.state.audit);
  const address = (more) => `#/activity?${new URLSearchParams(Object.entries({ ...filter, view, ...more }).filter(([, value]) => value))}`;
  // The list holds still while somebody reads in it.
  const paused = () => opened.size > 0 || extended;

  function resume() {
    opened.clear();
    extended = false;
    return app.refresh();
  }

  function setFilter(name, value, wait = 0) {
    filter[name] = value;
    if (name === "since") filter.until = "";
    clearTimeout(typing);
    history.replaceState(null, "", address());
    typing = setTimeout(resume, wait);
  }

  function toggle(key) {
    if (!opened.delete(key)) opened.add(key);
    draw();
  }

  const loadOlder = () => app.act(async () => {
    const before = page;
    extended = true;
    const older = await get("calls", null, { ...filter, after: page.next });
    if (page === before) page = { calls: [...page.calls, ...older.calls], next: older.next };
  }, "Older calls are shown.");

  function filters() {
    const select = (name, options) =>
      h("select", { name, onchange: (e) => setFilter(name, e.target.value) },
        Object.entries({ ...options, [filter[name]]: options[filter[name]] ?? filter[name] })
          .map(([value, text]) => h("option", { key: value, value, selected: value === filter[name] }, text)));
    const input = (name, known = []) => [
      h("input", { name, value: filter[name], list: `known-${name}`, placeholder: "Any", autocomplete: "off", autocapitalize: "off", spellcheck: "false",
        oninput: (e) => setFilter(name, e.target.value.trim(), 250) }),
      h("datalist", { id: `known-${name}` }, known.map((value) => h("option", { value }))),
    ];
    const zoomed = filter.until && { [filter.since]: `${moment(filter.since, "minute")} – ${moment(filter.until, "minute")}` };
    return h("form", { class: "filters", key: "filters", "aria-label": "Filters", onsubmit: (e) => e.preventDefault() },
      field("Session", input("session", plot?.sessions)), field("Tool", input("tool", plot?.tools)),
      field("Verdict", select("verdict", { "": "Any", ...verdicts })),
      field("Hook", select("hook", { "": "Any", ...Object.fromEntries(hookIDs.map((id) => [id, id])) })),
      field("Period", select("since", { ...periods, ...zoomed })));
  }

  function list(filtered) {
    const rows = showsCalls()
      ? page.calls.map((call) => callRow(call, opened.has(call.cursor), () => toggle(call.cursor)))
      : runs.map((run) => {
        const key = `${run.started_at} ${run.hook_id} ${run.verdict} ${run.shadow}`;
        return runRow(run, key, opened.has(key), () => toggle(key));
      });
    if (rows.length > 0) return h("ul", { class: "card rows" }, rows);
    if (filtered) return empty("activity", "Nothing matches", "No record fits all of these filters.");
    return showsCalls()
      ? empty("activity", "No calls yet", "Each tool call appears here as it happens.")
      : empty("activity", "No hook has run yet", "Each run of a hook appears here as it happens.");
  }

  function draw() {
    const filtered = filterNames.some((name) => filter[name]);
    const calls = showsCalls();
    const go = (more) => (location.hash = address(more));
    render(root,
      !app.state.audit && notice("info", h("strong", {}, "The audit trail is off"),
        h("p", {}, "The run log has only the newest runs of hooks. To keep every call, with its arguments, rewrites and approvals, put ", code('"audit": {}'), " at the top of hooks.json.")),
      filters(),
      calls && plot.buckets.length > 0 && chart(plot, (since, until) => go({ since, until })),
      section("records", calls ? "Calls" : "Run log",
        h("div", { class: "tools" },
          filtered && h("a", { href: view ? `#/activity?view=${encodeURIComponent(view)}` : "#/activity" }, "Clear filters"),
          paused() ? h("button", { class: "link", onclick: resume }, "Resume updates") : h("span", { class: "live" }, "Live"),
          choice("Records", { calls: "Calls", runs: "Run log" }, calls ? "calls" : "runs", (view) => go({ view }))),
        list(filtered),
        calls && page.next && h("button", { class: "more", onclick: loadOlder }, "Show older calls")));
  }

  async function loadCalls(signal) {
    const fresh = await get("calls", signal, filter);
    const mark = `${address()} ${fresh.calls[0]?.cursor}`;
    if (mark !== loaded.mark || Date.now() - loaded.at > chartLife) {
      plot = await get("chart", signal, { ...filter, utc_offset: -new Date().getTimezoneOffset() });
      loaded = { mark, at: Date.now() };
    }
    if (!paused() || !page) page = fresh;
  }

  return async (signal) => {
    hookIDs ??= (await get("hooks", signal)).hooks.filter((hook) => hook.state !== "inactive").map((hook) => hook.id);
    if (showsCalls() && !(paused() && page)) await loadCalls(signal);
    if (!showsCalls() && !(paused() && runs)) runs = (await get("runs", signal, filter)).runs;
    draw();
  };
}
