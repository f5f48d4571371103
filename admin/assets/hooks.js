// The Hooks screen.

import { get, post } from "./api.js";
import { h, render } from "./dom.js";
import { count, duration, sentence } from "./format.js";
import { ruleSections } from "./rules.js";
import { code, empty, icon, notice, section, tag } from "./widgets.js";

export const title = "Hooks";
export const about = "What runs at each moment of an agent's life, in the order in which it runs.";

const classes = {
  gate: "A deny blocks, and so does a hook that gives no verdict.",
  veto: "Only a deny blocks.",
  observer: "A deny becomes feedback.",
};

const tones = { on: "allow", broken: "deny", unbound: "ask", shadow: "none" };

export function mount(root, app) {
  let list, rules;
  let rulesRevision;
  let showInactive = false;

  // The revision is that of what was on the screen, so a stale change is refused.
  const change = (route, hook, body, done) => app.act(() => post(route, { revision: list.revision, id: hook.id, ...body }), done);

  function mover(hook, direction, neighbour) {
    const side = direction === "up" ? "before" : "after";
    const possible = neighbour && !neighbour.layer;
    return h("button", {
      class: "quiet", key: direction, "aria-label": `Move ${hook.name} ${direction}`, title: `Move ${direction}`,
      "aria-disabled": String(!possible), // a disabled button would lose the focus
      onclick: () => possible && change("move", hook, { [side]: neighbour.id }, `${hook.name} now runs ${side} ${neighbour.name}.`),
    }, icon(direction));
  }

  function controls(hook, above, below) {
    const free = app.state.can_change && !hook.locked;
    return h("div", { class: "controls", key: "controls" },
      free && (above || below) && [mover(hook, "up", above), mover(hook, "down", below)],
      h("button", {
        class: "switch", key: "switch", role: "switch", "aria-checked": String(hook.enabled), "aria-label": `${hook.name} is enabled`, disabled: !free,
        onclick: () => change("switch", hook, { enabled: !hook.enabled }, `${hook.name} is ${hook.enabled ? "off" : "on"}.`),
      }));
  }

  const row = (hook, i, line) =>
    h("li", { class: `hook ${hook.state}`, key: hook.id },
      h("span", { class: "place", title: `Order ${hook.order}` }, i + 1), describe(hook), usage(hook), controls(hook, line[i - 1], line[i + 1]));

  function draw() {
    const inactive = list.hooks.filter((hook) => hook.state === "inactive").length;
    const hooks = list.hooks.filter((hook) => showInactive || hook.state !== "inactive");
    const toggle = () => {
      showInactive = !showInactive;
      draw();
    };
    render(root,
      list.problems.filter((text) => !list.error?.includes(text)).map((text) => notice("warn", sentence(text))),
      hooks.length === 0 && empty("hooks", "No hook runs yet", "Switch on some of the packs below in hooks.json, or add a hook of your own with ", code("hooks add"), "."),
      [...new Set(hooks.map((hook) => hook.kind))].map((kind) => {
        const line = hooks.filter((hook) => hook.kind === kind);
        return section(kind, code(kind), h("p", {}, tag(line[0].class), " ", classes[line[0].class]), h("ol", { class: "card rows" }, line.map(row)));
      }),
      inactive > 0 && h("p", { key: "inactive" },
        h("button", { class: "link", "aria-expanded": String(showInactive), onclick: toggle }, `${showInactive ? "Hide" : "Show"} ${count(inactive, "inactive built-in")}`)),
      ruleSections(rules));
  }

  return async (signal) => {
    const fresh = await get("hooks", signal);
    if (fresh.revision !== rulesRevision) [rules, rulesRevision] = [await get("rules", signal), fresh.revision];
    list = fresh;
    draw();
  };
}

function describe(hook) {
  const details = [["match", hook.match], ["if", hook.if], ["where", hook.where], ["runs", hook.action]].filter(([, value]) => value);
  return h("div", { class: "about", key: "about" },
    h("div", { class: "title" }, h("h3", {}, hook.name), tag(hook.state, tones[hook.state]), hook.layer && tag(`layer ${hook.layer}`, "accent"), h("code", { class: "muted" }, hook.id)),
    hook.description && h("p", { class: "muted" }, hook.description),
    details.length > 0 && h("p", { class: "details" }, details.map(([name, value]) => h("span", {}, h("span", { class: "muted" }, name), " ", code(value)))),
    hook.state === "inactive" && h("p", { class: "remark" }, icon("info"), h("span", {}, 'It runs once hooks.json gives it a "config" under "overrides".')),
    hook.locked && h("p", { class: "remark" }, icon("lock"), h("span", {}, hook.locked)),
    hook.problems.map(problem));
}

function problem({ message, blocks, needs_host: unbound }) {
  const outcome = unbound ? "Wherever it is not bound, it blocks every call that it sees. " : "It blocks every call that it sees. ";
  return h("p", { class: `remark ${blocks && !unbound ? "bad" : "warn"}` }, icon("warning"), h("span", {}, blocks && outcome, sentence(message)));
}

// usage has the counts of this process. Under "hooks ui", which runs no hook, it
// has those of the run log.
function usage(hook) {
  const own = hook.counters.runs > 0;
  const c = own ? hook.counters : hook.recent;
  if (c.runs === 0) return h("div", { class: "usage muted", key: "usage" }, "No recent runs");
  return h("div", { class: "usage", key: "usage", title: own ? "Since the host started" : "Among the newest records of the run log" },
    h("a", { href: `#/activity?${new URLSearchParams({ hook: hook.id, view: hook.kind === "pre_tool" ? "" : "runs" })}` }, count(c.runs, own ? "run" : "recent run")),
    h("span", { class: "muted" }, `${duration(c.time_ns / c.runs)} on average`),
    (c.blocks > 0 || c.failures > 0) && h("span", { class: "bad" }, [c.blocks && `${c.blocks} blocked`, c.failures && `${c.failures} failed`].filter(Boolean).join(", ")));
}
