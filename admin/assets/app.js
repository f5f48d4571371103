// The frame: which screen is shown, and keeping it up to date.
//
// A screen is a module with a title, a line about it, and mount(root, app, params),
// which returns the function that loads and draws it. That is called again and again.

import * as activity from "./activity.js";
import { get } from "./api.js";
import * as approvals from "./approvals.js";
import { h, render } from "./dom.js";
import { sentence } from "./format.js";
import * as hooks from "./hooks.js";
import * as trial from "./try.js";
import { failure, icon, tag } from "./widgets.js";

const screens = new Map(Object.entries({ hooks, approvals, activity, try: trial }));
const part = (id) => document.getElementById(id);

let shown; // the name of the screen
let load; // its function
let loading = new AbortController();
let nextLoad;
let toastEnds;
let acting = false;

const app = {
  state: null, // as api/state gives it
  refresh,

  // act makes one change at a time, says what came of it, and shows the result.
  async act(change, done) {
    if (acting) return;
    acting = true;
    part("screen").setAttribute("aria-busy", "true");
    const error = await change().then(() => null, (error) => error);
    await refresh();
    toast(error ? sentence(error.message) : done, Boolean(error));
    part("screen").removeAttribute("aria-busy");
    acting = false;
  },
};

// toast leaves a failure on the screen until it is dismissed.
function toast(message, failed) {
  const dismiss = () => render(part("toast"));
  clearTimeout(toastEnds);
  render(part("toast"), h("div", { class: failed ? "failed" : "done" }, h("span", {}, message), failed && h("button", { onclick: dismiss }, "Dismiss")));
  if (!failed) toastEnds = setTimeout(dismiss, 6000);
}

function drawFrame() {
  const { waiting = 0, user, can_change, file } = app.state ?? {};
  const screen = screens.get(shown);
  document.title = `${waiting ? `(${waiting}) ` : ""}${screen.title} · hooks`;
  render(part("tabs"), [...screens].map(([name, { title }]) =>
    h("a", { href: `#/${name}`, "aria-current": name === shown && "page" }, icon(name), title,
      name === "approvals" && waiting > 0 && h("span", { class: "badge", "aria-label": `${waiting} waiting` }, waiting))));
  render(part("who"), user && [!can_change && tag("Read only", "ask"), h("span", { title: `Signed in as ${user}` }, user)]);
  render(part("heading"), h("h1", {}, screen.title), h("p", {}, screen.about), shown === "hooks" && file && h("code", {}, file));
}

function drawTrouble(error) {
  part("screen").classList.toggle("stale", Boolean(error));
  render(part("trouble"),
    error && failure(`${screens.get(shown).title} cannot be loaded`, error.message, h("button", { onclick: refresh }, "Try again")),
    !error && app.state.error && failure("The policy cannot be read, so edits to it have no effect", app.state.error));
}

async function refresh() {
  clearTimeout(nextLoad);
  loading.abort();
  const { signal } = (loading = new AbortController());
  const start = performance.now();
  let trouble;
  try {
    app.state = await get("state", signal);
    drawFrame();
    if (!document.hidden) await load(signal); // a hidden tab only counts the asks, in its title
  } catch (error) {
    trouble = error;
  }
  if (signal.aborted) return;
  drawTrouble(trouble);
  // A slow answer is asked for less often, so that an open page costs the host little.
  nextLoad = setTimeout(refresh, Math.min(Math.max(1500, 8 * (performance.now() - start)), 10_000));
}

function navigate() {
  const [, name, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  const root = h("div", { class: "screen" });
  shown = screens.has(name) ? name : "hooks";
  part("screen").replaceChildren(root);
  render(part("trouble"));
  load = screens.get(shown).mount(root, app, Object.fromEntries(new URLSearchParams(query)));
  drawFrame();
  refresh();
}

addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
