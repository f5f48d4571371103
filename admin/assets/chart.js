// The chart of verdicts over time.

import { h } from "./dom.js";
import { count, moment, number } from "./format.js";
import { verdicts } from "./widgets.js";

const names = Object.keys(verdicts);
const sum = (counts) => names.reduce((total, name) => total + counts[name], 0);
const breakdown = (counts) =>
  names
    .filter((name) => counts[name])
    .map((name) => `${number(counts[name])} ${verdicts[name].toLowerCase()}`)
    .join(", ") || "no calls";

// roundUp returns the least round number from n up whose half is whole.
function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((m) => m * power).find((top) => top >= n && top % 2 === 0);
}

// chart calls zoom with the start and the end of a bar that is clicked.
export function chart({ total, buckets, step_seconds: step }, zoom) {
  const top = roundUp(Math.max(...buckets.map(sum)));
  const when = (bucket) => moment(bucket.time, step >= 86400 ? "day" : step >= 60 ? "minute" : "second");
  const end = (bucket) => new Date(Date.parse(bucket.time) + step * 1000).toISOString();
  const bar = (bucket) =>
    h(
      "div",
      {
        class: "column",
        title: `${when(bucket)}: ${breakdown(bucket)}`,
        onclick: () => sum(bucket) > 0 && zoom(bucket.time, end(bucket)),
      },
      names
        .filter((name) => bucket[name])
        .map((name) => h("div", { class: name, style: { height: `${(100 * bucket[name]) / top}%` } })),
    );
  const ticks = new Set([0, Math.floor((buckets.length - 1) / 2), buckets.length - 1]);

  return h(
    "figure",
    { class: "card chart", key: "chart" },
    h(
      "figcaption",
      {},
      h("strong", {}, count(sum(total), "call")),
      h(
        "ul",
        { class: "legend" },
        names.map((name) => h("li", { class: name }, `${verdicts[name]} `, h("b", {}, number(total[name])))),
      ),
    ),
    h(
      "div",
      {
        class: "plot",
        role: "img",
        "aria-label": `Verdicts from ${when(buckets[0])} to ${when(buckets.at(-1))}: ${breakdown(total)}`,
      },
      h(
        "div",
        { class: "scale" },
        [top, top / 2, 0].map((n) => h("span", {}, number(n))),
      ),
      h("div", { class: "bars" }, buckets.map(bar)),
      h(
        "div",
        { class: "times" },
        [...ticks].map((i) => h("span", {}, when(buckets[i]))),
      ),
    ),
  );
}
