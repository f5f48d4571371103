// Builds and updates the page. Every string becomes a text node or the value of an
// attribute, with its hidden characters spelled out. Nothing is parsed as markup.

import { steadily } from "./steady.js";
import { spellOut, textNodes } from "./text.js";

function nodesOf(children) {
  return children.flat(Infinity).flatMap((child) => {
    if (child instanceof Node) return [child];
    return child || child === 0 ? textNodes(String(child)) : [];
  });
}

const events = ["onclick", "oninput", "onchange", "onsubmit", "onkeydown"];

const isField = (el) => el.matches("input, select, textarea");

// h makes an element. Beside attributes, props may hold the handlers in events, a
// style, and a key, by which render knows the element again. A field that is given
// a value always shows that.
export function h(tag, props = {}, ...children) {
  const el = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (value === false || value === undefined || value === null) continue;
    if (events.includes(name)) el[name] = value;
    else if (name === "style") Object.assign(el.style, value);
    else if (name === "key") el.setAttribute("data-key", value);
    else if (name === "title" || name === "aria-label") el.setAttribute(name, spellOut(value));
    else el.setAttribute(name, value === true ? "" : value);
  }
  for (const node of nodesOf(children)) el.append(node);
  if ("value" in props && isField(el)) el.value = props.value;
  return el;
}

// render makes parent's content equal to children, and keeps the elements that are
// there already. So an update takes away neither the focus nor what has been typed.
export function render(parent, ...children) {
  steadily(() => patchChildren(parent, nodesOf(children)));
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patchChildren(parent, wanted) {
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!spare.has(identity(node))) spare.set(identity(node), []);
    spare.get(identity(node)).push(node);
  }
  const nodes = wanted.map((next) => patch(spare.get(identity(next))?.pop(), next));
  for (const node of [...spare.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

// These attributes come from what the user opens, and from where the focus goes.
const lasting = ["open", "tabindex"];

// A field is left alone if it differs from its value only as typing makes it.
const asTyped = (text) => text.replaceAll(/\r\n?/g, "\n").trim();

function patch(old, next) {
  if (!old) return next;
  if (old instanceof Text) {
    if (old.data !== next.data) old.data = next.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && !lasting.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) === value || name === "open") continue;
    if (name === "style")
      old.style.cssText = value; // the content policy forbids the attribute
    else old.setAttribute(name, value);
  }
  for (const name of events) old[name] = next[name];
  patchChildren(old, [...next.childNodes]);
  const value = old.getAttribute("value");
  if (isField(old) && value !== null && asTyped(old.value) !== asTyped(value)) old.value = value;
  return old;
}
