// Undoing a call of a session: first what would change, and then the change.

import { post } from "./api.js";
import { h } from "./dom.js";
import { count, relative, sentence } from "./format.js";
import { showFailure } from "./toast.js";
import { action, code, icon, tag } from "./widgets.js";

function changeRow({ path, overwrites }) {
  return h("li", {}, overwrites ? tag("overwrite", "ask") : tag("restore", "allow"), code(path));
}

// undoPanels returns the function that draws the panel of a copy. It calls redraw when a panel has changed.
export function undoPanels(app, session, redraw) {
  let preview; // as api/preview gave it

  async function look(copy) {
    try {
      preview = await post("preview", { session, copy: copy.id });
    } catch (error) {
      preview = null;
      showFailure(sentence(error.message));
    }
    redraw();
  }

  function close() {
    preview = null;
    redraw();
  }

  const undo = ({ copy, fingerprint }) =>
    app.act(async () => {
      try {
        const { changes, replaced } = await post("undo", { session, copy: copy.id, fingerprint });
        preview = null;
        const done = `Brought back ${count(changes.length, "path")}.`;
        return replaced ? `${done} A copy was kept of what was overwritten.` : done;
      } catch (error) {
        if (error.status === 409) await look(copy);
        throw error;
      }
    });

  function previewBox(shown) {
    const { copy, changes } = shown;
    if (changes.length === 0)
      return h(
        "p",
        { class: "preview", key: "preview" },
        "All is as it was before this call, so there is nothing to undo.",
      );
    return h(
      "div",
      { class: "preview", key: "preview" },
      h("p", {}, "An undo would change this in ", code(copy.project), ". It first keeps a copy of what it overwrites."),
      h("ul", { class: "changes", tabindex: 0, "aria-label": "What would change" }, changes.map(changeRow)),
      app.may("undo")
        ? action(`Undo: bring back ${count(changes.length, "path")}`, () => undo(shown), {
            class: "primary",
            key: shown.fingerprint,
          })
        : h("p", { class: "muted" }, "You may not undo calls."),
    );
  }

  return (copy) => {
    const open = preview?.copy.id === copy.id;
    const kept = `A copy of ${count(copy.files, "file")} is kept. It expires ${relative(copy.expires)}.`;
    return h(
      "div",
      { class: "undo", key: "undo" },
      h("p", { class: "remark" }, icon("undo"), h("span", {}, kept)),
      h(
        "button",
        { class: "link", "aria-expanded": String(open), onclick: open ? close : () => look(copy) },
        open ? "Hide the preview" : "Preview an undo",
      ),
      open && previewBox(preview),
    );
  };
}
