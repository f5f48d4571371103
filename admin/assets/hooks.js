// The Hooks screen.

import { addressOf } from "./address.js";
import { get, post } from "./api.js";
import { h, render } from "./dom.js";
import { count, duration, sentence } from "./format.js";
import { ruleSections } from "./rules.js";
import { prose } from "./text.js";
import { action, code, empty, icon, notice, section, tag } from "./widgets.js";

export const title = "Hooks";
export const about = "What runs at each moment of an agent's life, in the order in which it runs.";

const classes = {
  gate: "A deny blocks, and so does a hook that gives no verdict.",
  veto: "Only a deny blocks.",
  observer: "A deny becomes feedback.",
};

const tones = { on: "allow", broken: "deny", unbound: "ask", shadow: "none" };

// What a permission gate's "default" does, where it stops calls.
const stops = {
  ask: "It asks about every call that no rule allows.",
  deny: "It denies every call that no rule allows.",
};

// What follows from each "on_failure".
const failures = { continue: "continue: a call goes on if it gives no verdict", block: "block" };

export function mount(root, app) {
  let list, rules;
  let rulesRevision;
  let showInactive = false;
  const drawRules = ruleSections(draw);

  // The revision is that of what was on the screen, so a change on stale data is refused. A change
  // that waits its turn builds on the user's own before it, and on nobody else's.
  let revision;

  function change(route, hook, body, describe) {
    if (app.pending === 0) revision = list.revision;
    app.act(async () => {
      const changed = await post(route, { revision, id: hook.id, ...body });
      revision = changed.revision;
      return describe(changed.hooks.find(({ id }) => id === hook.id));
    });
  }

  function mover(hook, direction, neighbour) {
    const side = direction === "up" ? "before" : "after";
    const possible = neighbour && !neighbour.layer;
    function move() {
      if (possible)
        change("move", hook, { [side]: neighbour.id }, () => `${hook.name} now runs ${side} ${neighbour.name}.`);
    }
    return action(icon(direction), move, {
      class: "quiet",
      key: direction,
      "aria-label": `Move ${hook.name} ${direction}`,
      title: `Move ${direction}`,
      "aria-disabled": String(!possible), // a disabled button would lose the focus
    });
  }

  function flip(hook) {
    change("switch", hook, { enabled: !hook.enabled }, ({ enabled }) => {
      if (enabled === hook.enabled)
        return `That is saved, but ${hook.name} stays off, as it is not trusted or admitted.`;
      return `${hook.name} is ${enabled ? "on" : "off"}.`;
    });
  }

  function controls(hook, above, below) {
    const free = app.may("policy") && !hook.locked && !app.state.error;
    return h(
      "div",
      { class: "controls", key: "controls" },
      free && (above || below) && [mover(hook, "up", above), mover(hook, "down", below)],
      action("", () => flip(hook), {
        class: "switch",
        key: "switch",
        role: "switch",
        "aria-checked": String(hook.enabled),
        "aria-label": `${hook.name} is enabled`,
        disabled: !free,
      }),
    );
  }

  const row = (hook, i, line) =>
    h(
      "li",
      { class: `hook ${hook.state}`, key: hook.id },
      h("span", { class: "place", title: `Order ${hook.order}` }, i + 1),
      describe(
        hook,
        rules.gates.find((gate) => gate.id === hook.id),
      ),
      usage(hook),
      controls(hook, line[i - 1], line[i + 1]),
    );

  function draw() {
    const inactive = list.hooks.filter((hook) => hook.state === "inactive").length;
    const hooks = list.hooks.filter((hook) => showInactive || hook.state !== "inactive");
    const toggle = () => {
      showInactive = !showInactive;
      draw();
    };
    render(
      root,
      list.problems.map((text) => notice("warn", sentence(text))),
      hooks.length === 0 &&
        empty(
          "hooks",
          "No hook runs yet",
          "Switch on some of the packs below in hooks.json, or add a hook of your own with ",
          code("hooks add"),
          ".",
        ),
      [...new Set(hooks.map((hook) => hook.kind))].map((kind) => {
        const line = hooks.filter((hook) => hook.kind === kind);
        return section(
          kind,
          code(kind),
          h("p", {}, tag(line[0].class), " ", classes[line[0].class]),
          h("ol", { class: "card rows" }, line.map(row)),
        );
      }),
      inactive > 0 &&
        h(
          "p",
          { key: "inactive" },
          h(
            "button",
            { class: "link", "aria-expanded": String(showInactive), onclick: toggle },
            `${showInactive ? "Hide" : "Show"} ${count(inactive, "inactive built-in")}`,
          ),
        ),
      drawRules(rules),
    );
  }

  return async (signal) => {
    const fresh = await get("hooks", signal);
    if (fresh.revision !== rulesRevision) {
      rules = await get("rules", signal);
      rulesRevision = fresh.revision;
    }
    list = fresh;
    draw();
  };
}

// describe also takes what api/rules has of the hook, if that is a permission gate.
function describe(hook, gate) {
  const details = [
    ["match", hook.match],
    ["if", hook.if],
    ["where", hook.where],
    ["on", hook.on],
    ["on_failure", failures[hook.on_failure] ?? hook.on_failure],
    ["runs", hook.action],
  ].filter(([, value]) => value);
  return h(
    "div",
    { class: "about", key: "about" },
    h(
      "div",
      { class: "title" },
      h("h3", {}, prose(hook.name)),
      tag(hook.state, tones[hook.state]),
      hook.layer && tag(`layer ${hook.layer}`, "accent"),
      h("code", { class: "muted" }, hook.id),
    ),
    hook.description && h("p", { class: "muted" }, prose(hook.description)),
    details.length > 0 &&
      h(
        "p",
        { class: "details" },
        details.map(([name, value]) => h("span", {}, h("span", { class: "muted" }, name), " ", code(value))),
      ),
    hook.state === "inactive" &&
      h(
        "p",
        { class: "remark" },
        icon("info"),
        h("span", {}, 'It runs once hooks.json gives it a "config" under "overrides".'),
      ),
    stops[gate?.default] && h("p", { class: "remark warn" }, icon("warning"), h("span", {}, stops[gate.default])),
    hook.locked && h("p", { class: "remark" }, icon("lock"), h("span", {}, hook.locked)),
    hook.problems.map(problem),
  );
}

function problem({ message, blocks, needs_host: unbound }) {
  const outcome = unbound
    ? "Wherever it is not bound, it blocks every call that it sees. "
    : "It blocks every call that it sees. ";
  return h(
    "p",
    { class: `remark ${blocks && !unbound ? "bad" : "warn"}` },
    icon("warning"),
    h("span", {}, blocks && outcome, sentence(message)),
  );
}

// usage has the counts of this process. Under "hooks ui", which runs no hook, it
// has those of the run log.
function usage(hook) {
  const own = hook.counters.runs > 0;
  const c = own ? hook.counters : hook.recent;
  if (c.runs === 0) return h("div", { class: "usage muted", key: "usage" }, "No recent runs");
  return h(
    "div",
    { class: "usage", key: "usage", title: own ? "Since the host started" : "Among the newest records of the run log" },
    h(
      "a",
      { href: addressOf("activity", { hook: hook.id, view: hook.kind !== "pre_tool" && "runs" }) },
      count(c.runs, own ? "run" : "recent run"),
    ),
    h("span", { class: "muted" }, `${duration(c.time_ns / c.runs)} on average`),
    (c.blocks > 0 || c.failures > 0) &&
      h(
        "span",
        { class: "bad" },
        [c.blocks && `${c.blocks} blocked`, c.failures && `${c.failures} failed`].filter(Boolean).join(", "),
      ),
  );
}
