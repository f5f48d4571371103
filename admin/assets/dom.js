// Builds and updates the page. Every string becomes a text node or the value of an
// attribute, with its hidden characters spelled out. Nothing is parsed as markup.

// A run of one character that is invisible, looks like a space, or steers other text.
const hidden = /((?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])\1*/gu;

function nameOf(run, char) {
  const code = char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  const times = run.length / char.length;
  return times > 1 ? `U+${code}×${times}` : `U+${code}`;
}

function* textNodes(text) {
  let at = 0;
  for (const match of text.matchAll(hidden)) {
    yield document.createTextNode(text.slice(at, match.index));
    yield h("span", { class: "hidden-char", title: "A hidden character" }, nameOf(match[0], match[1]));
    at = match.index + match[0].length;
  }
  yield document.createTextNode(text.slice(at));
}

function nodesOf(children) {
  return children.flat(Infinity).flatMap((child) => {
    if (child instanceof Node) return [child];
    return child || child === 0 ? [...textNodes(String(child))] : [];
  });
}

const events = ["onclick", "oninput", "onchange", "onsubmit", "onkeydown"];

// h makes an element. Beside attributes, props may hold the handlers in events, a
// style, and a key, by which render knows the element again.
export function h(tag, props = {}, ...children) {
  const el = ["svg", "path"].includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (value === false || value === undefined || value === null) continue;
    if (events.includes(name)) el[name] = value;
    else if (name === "style") Object.assign(el.style, value);
    else if (name === "key") el.setAttribute("data-key", value);
    else if (name === "title" || name === "aria-label") el.setAttribute(name, value.replace(hidden, (run, char) => `[${nameOf(run, char)}]`));
    else el.setAttribute(name, value === true ? "" : value);
  }
  for (const node of nodesOf(children)) el.append(node);
  return el;
}

// render makes parent's content equal to children, and keeps the elements that are
// there already. So an update takes away neither the focus nor what has been typed.
export function render(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, nodesOf(children));
  if (focused?.isConnected && focused !== document.activeElement) focused.focus();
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

function patch(old, next) {
  if (!old) return next;
  if (old instanceof Text) {
    if (old.data !== next.data) old.data = next.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name); // the user opens and closes
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value; // the content policy forbids the attribute
    else old.setAttribute(name, value);
  }
  for (const name of events) old[name] = next[name];
  patchChildren(old, [...next.childNodes]);
  return old;
}
