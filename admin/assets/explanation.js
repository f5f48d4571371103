// The answer on the Try screen.

import { addressOf } from "./address.js";
import { h } from "./dom.js";
import { count, sentence } from "./format.js";
import { prose } from "./text.js";
import { code, effectList, facts, notice, verdicts, verdictTag } from "./widgets.js";

const headlines = {
  pass: "No rule objects",
  allow: "A rule approves it",
  ask: "A person would be asked",
  deny: "It would be denied",
};

const part = (heading, ...content) => h("div", { key: heading }, h("h4", {}, heading), content);

const shadowRow = (shadow) =>
  h("li", {}, verdictTag(shadow.verdict), h("span", {}, sentence(shadow.detail ?? shadow.rule)));

function answeredNotice(x) {
  const answers = count(x.answered, "answer");
  return notice(
    "info",
    "Nobody is asked about a call that has its answer already. This rule has ",
    h("a", { href: addressOf("approvals", { rule: x.rule || x.hook_id }) }, `${answers} in force`),
    ".",
  );
}

// explanation also takes the verdict that the call got when it was first tried.
export function explanation(x, firstVerdict) {
  const endsInAdvice = x.advice && x.reason?.endsWith(`. ${x.advice}`);
  const why = endsInAdvice ? x.reason.slice(0, -x.advice.length - 1) : x.reason;
  return h(
    "article",
    { class: "card explanation" },
    h(
      "header",
      {},
      verdictTag(x.verdict),
      h("h2", {}, headlines[x.verdict], x.answered && ", unless an answer covers it"),
    ),
    x.answered && answeredNotice(x),
    firstVerdict !== x.verdict &&
      notice("info", `This has changed since you asked. The verdict was ${verdicts[firstVerdict]}.`),
    why && h("p", {}, sentence(why)),
    x.advice &&
      h(
        "div",
        { class: `outcome ${x.verdict}` },
        h("h4", {}, x.verdict === "allow" ? "Why" : "The safer way"),
        h("p", {}, prose(x.advice)),
      ),
    x.hook_id &&
      facts([
        ["Rule", x.rule && code(x.rule)],
        ["Gate", code(x.hook_id)],
        ["Layer", x.layer],
      ]),
    part("Effects", effectList(x.effects, x.doubt)),
    x.exception &&
      part("To let just this call be, put this in the gate's config", h("pre", { class: "args" }, x.exception)),
    x.shadows && part("Shadow rules, which change nothing", h("ul", { class: "effects" }, x.shadows.map(shadowRow))),
    x.not_asked.length > 0 &&
      part(
        "Not run here, and could still stop or change it",
        h(
          "ul",
          {},
          x.not_asked.map((id) => h("li", {}, code(id))),
        ),
      ),
    x.withheld &&
      h(
        "p",
        { class: "muted small withheld" },
        "The full reason and the line for an exception may quote the host's files, so they take the right ",
        code("read_files"),
        ".",
      ),
  );
}
