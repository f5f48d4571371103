// Says what came of an action, at the foot of the page.

import { h, render } from "./dom.js";

const statusLife = 6000; // milliseconds

let failure = ""; // stays until it is dismissed, or the user starts anew
let status = "";
let statusEnds;

function draw() {
  render(
    document.getElementById("toast"),
    failure &&
      h(
        "div",
        { class: "failed", key: "failed" },
        h("span", {}, failure),
        h("button", { onclick: () => showFailure("") }, "Dismiss"),
      ),
    status && h("div", { class: "done", key: "done" }, status),
  );
}

export function showFailure(message) {
  failure = message;
  draw();
}

export function showStatus(message, life = statusLife) {
  clearTimeout(statusEnds);
  status = message;
  if (message && life !== Infinity) statusEnds = setTimeout(showStatus, life, "");
  draw();
}
