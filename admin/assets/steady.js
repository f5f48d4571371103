// Keeps an update of the page from misleading the pointer, or from losing the focus.
//
// A button that changes something has the attribute data-acts.

// For so many milliseconds after a button has moved, a click may be meant for what was there before.
const settleTime = 700;
const settling = "settling";

function placesOfButtons() {
  const buttons = [...document.querySelectorAll("[data-acts]")];
  return new Map(buttons.map((button) => [button, button.getBoundingClientRect().top]));
}

function holdMovedButtons(before) {
  const after = placesOfButtons();
  const stays = (button) => Math.abs(after.get(button) - before.get(button)) < 8; // false if it is new, or gone
  if ([...before.keys()].every(stays)) return;
  for (const button of after.keys()) {
    if (!stays(button)) button.animate({ opacity: [0.4, 0.4] }, { id: settling, duration: settleTime });
  }
}

// pathTo returns an element and those above it, each with its place among its siblings.
function pathTo(element) {
  const path = [];
  for (let at = element; at?.parentElement; at = at.parentElement) {
    path.push({ element: at, parent: at.parentElement, index: [...at.parentElement.children].indexOf(at) });
  }
  return path;
}

// focusOn focuses an element that need not be a control.
export function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// Where the focused element is gone, the focus goes to what has taken the place of its row. It
// never goes to a button that acts, which a repeated key would press.
function restoreFocus(path) {
  const focused = path[0]?.element;
  if (!focused || focused === document.activeElement) return;
  if (focused.isConnected) {
    focused.focus();
    return;
  }
  const { parent, index } = path.find((step) => step.parent.isConnected);
  const heir = parent.children[index] ?? parent.lastElementChild;
  focusOn(
    heir?.matches("li, article, .card") ? heir : (parent.closest("section, main") ?? document.querySelector("main")),
  );
}

// steadily runs a function that changes the page.
export function steadily(change) {
  const focusPath = pathTo(document.activeElement);
  const places = placesOfButtons();
  change();
  restoreFocus(focusPath);
  holdMovedButtons(places);
}

// guardClicks stops the second half of a double click on a button that acts. It also stops a
// click on one that has just moved, and then calls tell. A key's click has no count, and passes.
export function guardClicks(tell) {
  function guard(event) {
    const button = event.target.closest?.("[data-acts]");
    if (!button || event.detail === 0) return;
    const repeated = event.detail > 1;
    const moved = button.getAnimations().some((animation) => animation.id === settling);
    if (!repeated && !moved) return;
    event.preventDefault();
    event.stopPropagation();
    if (!repeated) tell();
  }
  addEventListener("click", guard, { capture: true });
}
