// The frame: which screen is shown, and keeping it up to date.
//
// A screen is a module with a title, a line about it, and mount(root, app). That returns the
// function which loads and draws it, as the address says. It is called again and again.

import * as activity from "./activity.js";
import { addressOf, current } from "./address.js";
import { get } from "./api.js";
import * as approvals from "./approvals.js";
import { h, render } from "./dom.js";
import { moment, sentence } from "./format.js";
import * as hooks from "./hooks.js";
import * as sessions from "./sessions.js";
import { focusOn, guardClicks } from "./steady.js";
import { showFailure, showStatus } from "./toast.js";
import * as trial from "./try.js";
import { failure, icon, tag } from "./widgets.js";

const screens = new Map(Object.entries({ hooks, approvals, sessions, activity, try: trial }));
const part = (id) => document.getElementById(id);

// In milliseconds: the least and the most between two loads, and how long one may take unremarked.
const shortestPause = 1500;
const longestPause = 10_000;
const usualWait = 5000;
const typingPause = 200;

let shown; // the name of the screen
let load; // its function
let loading = new AbortController();
let nextLoad;
let overdue; // a timer that runs while a load is unanswered
let loadedAt;
let actions = Promise.resolve(); // the last of those that wait their turn

const app = {
  state: null, // as api/state gives it
  pending: 0, // actions that have not ended
  refresh,

  // refreshSoon is for a filter, in which more keys may follow.
  refreshSoon() {
    clearTimeout(nextLoad);
    loading.abort();
    nextLoad = setTimeout(refresh, typingPause);
  },

  may: (right) => app.state.rights.includes(right),

  // act makes a change after those before it, and shows the result. The change returns what to tell the user.
  act(change) {
    if (app.pending === 0) showFailure("");
    app.pending++;
    part("screen").setAttribute("aria-busy", "true");
    showStatus(app.pending > 1 ? `Saving ${app.pending} changes…` : "Saving…", Infinity);
    actions = actions.then(() => perform(change));
  },
};

async function perform(change) {
  let done = "";
  try {
    done = await change();
  } catch (error) {
    showFailure(sentence(error.message) + (error.status ? "" : " Look whether the change was made."));
  }
  if (app.pending === 1) {
    showStatus(done);
    await refresh();
  }
  app.pending--;
  if (app.pending === 0) part("screen").removeAttribute("aria-busy");
}

function tab([name, { title }]) {
  const waiting = name === "approvals" && app.state?.waiting;
  return h(
    "a",
    { href: addressOf(name), "aria-current": name === shown && "page" },
    icon(name),
    title,
    waiting > 0 && h("span", { class: "badge", "aria-label": `${waiting} waiting` }, waiting),
  );
}

function drawFrame() {
  const { waiting = 0, user, rights, roles = [], file } = app.state ?? {};
  const screen = screens.get(shown);
  document.title = `${waiting ? `(${waiting}) ` : ""}${screen.title} · hooks`;
  render(part("tabs"), [...screens].map(tab));
  render(
    part("who"),
    user && [
      rights.every((right) => right === "read_files") && tag("Read only", "ask"),
      roles.slice(0, 2).map((role) => tag(role)),
      h("span", { title: `Signed in as ${[user, ...roles].join(", ")}` }, user),
    ],
  );
  render(
    part("heading"),
    h("h1", {}, screen.title),
    h("p", {}, screen.about),
    shown === "hooks" && file && h("code", {}, file),
  );
}

function policyTrouble({ error, blocked }) {
  if (blocked) return failure("Agents are blocked until the policy is fixed", error);
  return (
    error &&
    failure(
      "The policy cannot be read. This host goes on with the last good one, and any that starts now is blocked",
      error,
    )
  );
}

// drawTrouble takes the reason why the screen is not up to date, if it is not.
function drawTrouble(reason) {
  const title = loadedAt
    ? `${screens.get(shown).title} is as it was at ${moment(loadedAt)}`
    : `${screens.get(shown).title} cannot be loaded`;
  part("screen").classList.toggle("stale", Boolean(reason));
  render(
    part("trouble"),
    reason ? failure(title, reason, h("button", { onclick: refresh }, "Try again")) : policyTrouble(app.state),
  );
}

async function refresh() {
  clearTimeout(nextLoad);
  loading.abort();
  loading = new AbortController();
  overdue ??= setTimeout(drawTrouble, usualWait, "The server does not answer.");
  const { signal } = loading;
  const start = performance.now();
  let trouble;
  try {
    app.state = await get("state", signal);
    drawFrame();
    if (!document.hidden) await load(signal); // a hidden tab only counts the asks, in its title
  } catch (error) {
    trouble = error.message;
  }
  if (signal.aborted) return;
  clearTimeout(overdue);
  overdue = null;
  if (!trouble && !document.hidden) loadedAt = Date.now();
  drawTrouble(trouble);
  // A slow answer is asked for less often, so that an open page costs the host little.
  const pause = 8 * (performance.now() - start);
  nextLoad = setTimeout(refresh, Math.min(Math.max(shortestPause, pause), longestPause));
}

function navigate() {
  const { screen } = current();
  const name = screens.has(screen) ? screen : "hooks";
  if (name !== shown) {
    const root = h("div", { class: "screen" });
    const losesFocus = part("screen").contains(document.activeElement);
    shown = name;
    loadedAt = null;
    part("screen").replaceChildren(root);
    load = screens.get(shown).mount(root, app);
    drawFrame();
    scrollTo(0, 0);
    if (losesFocus) focusOn(part("heading"));
  }
  refresh();
}

// The style sheet keeps what has the focus from scrolling behind the notice.
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--trouble-height", `${part("trouble").offsetHeight}px`);
}).observe(part("trouble"));

guardClicks(() => showStatus("That button had just moved, so nothing was done. Look, and click again."));
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
