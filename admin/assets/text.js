// Turns a string into nodes that show all that it holds, in the order in which it holds it.

const joining = String.raw`[[\p{L}\p{M}]&&[\u0600-\u0dff\u1000-\u109f\u1780-\u18af]]`; // Arabic, Indic and the like
const japanese = String.raw`[[\p{L}&&[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}]]\u3001\u3002\u300c-\u3011\uff01-\uff5e]`;
const syntax = String.raw`[\p{ASCII}--[\p{L}\p{N}\n]]`; // beside which a false space would deceive

// Invisible characters where ordinary writing has them.
const ordinary = [
  String.raw`(?=\p{Extended_Pictographic}|[#*0-9]\ufe0f)\p{RGI_Emoji}`,
  String.raw`(?<=${joining})[\u200c\u200d](?=${joining})`,
  String.raw`(?<=${japanese})\u3000(?!${syntax}|\u3000)`,
  String.raw`(?<!${syntax})\u3000(?=${japanese})`,
].join("|");

// A character that is invisible, looks like a space, or steers other text.
const invisible = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \n\t]]`;

const hidden = new RegExp(String.raw`${ordinary}|(?<char>${invisible})\k<char>*`, "gv");

// A character of a script that is written from right to left.
const rightToLeft = String.raw`[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]`;

// A word of such a script, with the joiners in it.
const rightToLeftWord = new RegExp(String.raw`((?:${rightToLeft}[\p{M}\u200c\u200d]*)+)`, "u");

const startsRightToLeft = new RegExp(String.raw`^\P{L}*(?=\p{L})${rightToLeft}`, "u");
const shellSyntax = /[;|&<>$`\\=]/;

// isRightToLeftProse reports whether a text is sentences in such a script, and no command or path.
export function isRightToLeftProse(text) {
  const lines = text.split("\n").filter((line) => /\p{L}/u.test(line));
  const hasWords = lines.some((line) => line.trim().includes(" ") && !line.includes("/"));
  return hasWords && !shellSyntax.test(text) && lines.every((line) => startsRightToLeft.test(line));
}

function nameOf(run, char) {
  const code = char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  const times = run.length / char.length;
  return times > 1 ? `U+${code}×${times}` : `U+${code}`;
}

// spellOut is for an attribute, which can hold no element.
export function spellOut(text) {
  return text.replace(hidden, (run, char) => (char ? `[${nameOf(run, char)}]` : run));
}

function element(tag, text, props) {
  return Object.assign(document.createElement(tag), { textContent: text }, props);
}

function* nodesOf(text, visible) {
  let at = 0;
  for (const match of text.matchAll(hidden)) {
    const { char } = match.groups;
    if (!char) continue;
    yield* visible(text.slice(at, match.index));
    yield element("span", nameOf(match[0], char), { className: "hidden-char", title: "A hidden character" });
    at = match.index + match[0].length;
  }
  yield* visible(text.slice(at));
}

// A browser would draw two Hebrew operands in swapped order, so each word is kept apart.
function wordsInOrder(text) {
  return text.split(rightToLeftWord).map((part, i) => (i % 2 === 1 ? element("bdi", part) : new Text(part)));
}

// textNodes draws the words from left to right, as a program reads them.
export const textNodes = (text) => [...nodesOf(text, wordsInOrder)];

// prose is for a sentence that a person has written for people. It runs in its own direction.
export function prose(text) {
  const isolated = element("bdi", "");
  isolated.append(...nodesOf(text, (visible) => [new Text(visible)]));
  return isolated;
}
