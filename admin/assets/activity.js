// The Activity screen: calls of the audit trail, or else the run log.

import { addressOf, amend, callKey, current } from "./address.js";
import { get } from "./api.js";
import { callRow, runRow } from "./call.js";
import { chart } from "./chart.js";
import { h, render } from "./dom.js";
import { filterForm, filterNames } from "./filters.js";
import { sentence } from "./format.js";
import { showFailure } from "./toast.js";
import { choice, code, empty, failure, notice, section } from "./widgets.js";

export const title = "Activity";
export const about = "What agents have tried, and what the hooks made of it.";

const views = { calls: "Calls", events: "Other events", runs: "Run log" };

const chartLife = 30_000; // milliseconds, unless a new call comes first

const runKey = (run) => `${run.started_at} ${run.hook_id} ${run.verdict}${run.shadow ? " shadow" : ""}`;

function filterOfAddress() {
  const { params } = current();
  return Object.fromEntries(filterNames.map((name) => [name, params[name] ?? ""]));
}

// paramsOf returns a filter as the routes take it, for a view.
function paramsOf({ session, verdict, ...others }, view) {
  if (view === "events") return { ...others, session_prefix: session, type: "other" }; // these have no verdict
  return { ...others, session_prefix: session, verdict };
}

// findCall returns the call that has the key, however old it is, or null.
async function findCall(key, signal) {
  const [time, ...id] = key.split(" ");
  const end = new Date(Date.parse(time) + 1);
  if (Number.isNaN(end.getTime())) return null;
  try {
    const { calls } = await get("calls", signal, {
      since: time,
      until: end.toISOString(),
      call: id.join(" "),
      type: "call,other",
    });
    return calls.find((call) => callKey(call) === key) ?? null;
  } catch (error) {
    if (error.status !== 400) throw error;
    return null;
  }
}

export function mount(root, app) {
  let hookIDs;
  let list = {}; // its query and view, and the calls and their next page, the runs, or why the filters are refused
  let plot;
  let plotted = {}; // for which query and newest call the chart was loaded, and when
  let linked = {}; // the key in the address and its call, if the list does not have that
  let extended = false;

  const openKey = () => current().params.open;
  // The list holds still while somebody reads in it.
  const paused = () => Boolean(openKey()) || extended;

  function view() {
    const named = current().params.view;
    if (Object.hasOwn(views, named)) return named;
    return app.state.audit ? "calls" : "runs";
  }

  function resume() {
    amend("activity", { open: "" });
    extended = false;
    app.refresh();
  }

  function select(changes, step = Symbol()) {
    amend("activity", { ...changes, open: "" }, step);
    draw();
    app.refreshSoon();
  }

  function toggle(key) {
    amend("activity", { open: key === openKey() ? "" : key });
    draw();
  }

  async function loadOlder() {
    const before = list;
    extended = true;
    try {
      const older = await get("calls", null, { ...paramsOf(filterOfAddress(), view()), after: before.next });
      if (list === before) list = { ...before, calls: [...before.calls, ...older.calls], next: older.next };
    } catch (error) {
      showFailure(sentence(error.message));
    }
    draw();
  }

  const rowState = (key) => ({ key, open: key === openKey(), toggle: () => toggle(key) });
  const rowOfCall = (call) => callRow(call, rowState(callKey(call)));
  const isListed = (key) => list.calls.some((call) => callKey(call) === key);

  function linkedCall() {
    if (!list.calls || !openKey() || linked.key !== openKey() || isListed(linked.key)) return null;
    if (!linked.call) return notice("warn", "The audit trail does not have the call that this link names.");
    return section(
      "linked",
      "The call that this link names",
      null,
      h("ul", { class: "card rows" }, rowOfCall(linked.call)),
    );
  }

  function records(filtered) {
    if (list.refusal) return failure("The filters in this address cannot be used", list.refusal);
    const rows = list.calls?.map(rowOfCall) ?? list.runs.map((run) => runRow(run, rowState(runKey(run))));
    if (rows.length > 0) return h("ul", { class: "card rows" }, rows);
    if (filtered) return empty("activity", "Nothing matches", "No record fits all of these filters.");
    if (list.view === "events")
      return empty(
        "activity",
        "Nothing yet",
        "Answers, undos, changes of policy and blocks of other events appear here.",
      );
    if (list.calls) return empty("activity", "No calls yet", "Each tool call appears here as it happens.");
    return empty("activity", "No hook has run yet", "Each run of a hook appears here as it happens.");
  }

  function tools(filtered) {
    const live = h("span", {}, h("span", { class: "live" }, "Live"), h("span", { class: "offline" }, "Not updating"));
    return h(
      "div",
      { class: "tools" },
      filtered && h("a", { href: addressOf("activity", { view: current().params.view }) }, "Clear filters"),
      paused() ? h("button", { class: "link", onclick: resume }, "Resume updates") : live,
      choice("Records", views, view(), (chosen) => select({ view: chosen })),
    );
  }

  function draw() {
    const filter = filterOfAddress();
    const filtered = Object.values(filter).some(Boolean);
    render(
      root,
      !app.state.audit &&
        notice(
          "info",
          h("strong", {}, "The audit trail is off"),
          h(
            "p",
            {},
            "The run log has only the newest runs of hooks. To keep every call, with its arguments, ",
            "rewrites and approvals, put ",
            code('"audit": {}'),
            " at the top of hooks.json.",
          ),
        ),
      linkedCall(),
      filterForm(
        filter,
        { hookIDs, sessions: plot?.sessions, tools: plot?.tools, hasVerdicts: view() !== "events" },
        select,
      ),
      list.calls &&
        list.view === "calls" &&
        plot.buckets.length > 0 &&
        chart(plot, (since, until) => select({ since, until })),
      section(
        "records",
        views[list.view],
        tools(filtered),
        records(filtered),
        list.next &&
          h(
            "button",
            { class: "more", onclick: loadOlder },
            list.view === "calls" ? "Show older calls" : "Show older events",
          ),
      ),
    );
  }

  async function loadCalls(filter, query, signal) {
    const page = await get("calls", signal, filter);
    const mark = `${query} ${page.calls[0]?.cursor}`;
    if (mark !== plotted.mark || Date.now() - plotted.at > chartLife) {
      plot = await get("chart", signal, { ...filter, utc_offset: -new Date().getTimezoneOffset() });
      plotted = { mark, at: Date.now() };
    }
    return page;
  }

  async function loadList(signal) {
    const shown = view();
    const params = paramsOf(filterOfAddress(), shown);
    const query = JSON.stringify([params, shown]);
    const holdsStill = () => query === list.query && paused();
    if (holdsStill()) return;
    let fresh;
    try {
      if (shown === "calls") fresh = await loadCalls(params, query, signal);
      else fresh = await get(shown === "runs" ? "runs" : "calls", signal, params);
    } catch (error) {
      if (error.status !== 400) throw error;
      fresh = { refusal: error.message };
    }
    if (holdsStill()) return; // a row has been opened meanwhile
    list = { query, view: shown, ...fresh };
    extended = false;
  }

  return async (signal) => {
    hookIDs ??= (await get("hooks", signal)).hooks.filter((hook) => hook.state !== "inactive").map((hook) => hook.id);
    await loadList(signal);
    const key = openKey();
    if (key && list.calls && !isListed(key) && linked.key !== key) linked = { key, call: await findCall(key, signal) };
    const wasOpen = root.querySelector(".detail");
    draw();
    if (!wasOpen) root.querySelector(".detail")?.parentElement.scrollIntoView({ block: "nearest" });
  };
}
