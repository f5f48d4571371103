// Compares two texts line by line, and the lines that differ word by word.

// Past so many pairs of items, all between the common start and the common end counts as changed.
const maxPairs = 4_000_000;

// sharedAfter returns a table of how many items a.slice(i) and b.slice(j) have in common, in order.
function sharedAfter(a, b) {
  const table = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      table[i][j] = a[i] === b[j] ? table[i + 1][j + 1] + 1 : Math.max(table[i + 1][j], table[i][j + 1]);
    }
  }
  return table;
}

function middleRuns(a, b) {
  if (a.length * b.length > maxPairs) return [{ same: [], removed: a, added: b }];
  const shared = sharedAfter(a, b);
  const runs = [];
  let i = 0;
  let j = 0;
  while (i < a.length || j < b.length) {
    const run = { same: [], removed: [], added: [] };
    for (; i < a.length && a[i] === b[j]; i++, j++) run.same.push(a[i]);
    while (a[i] !== b[j]) {
      const removes = j === b.length || (i < a.length && shared[i + 1][j] >= shared[i][j + 1]);
      if (removes) run.removed.push(a[i++]);
      else run.added.push(b[j++]);
    }
    runs.push(run);
  }
  return runs;
}

// compare returns the runs that turn the list a into b. Each has the items that stay the same, and
// those that are then removed and added.
function compare(a, b) {
  const most = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [
    { same: a.slice(0, start), removed: [], added: [] },
    ...middleRuns(a.slice(start, a.length - end), b.slice(start, b.length - end)),
    { same: a.slice(a.length - end), removed: [], added: [] },
  ];
}

const wordsOf = (lines) => lines.join("\n").match(/\s+|\S+/g) ?? [];

// diff returns blocks of lines. The kind of a block is "same", "removed" or "added", and each of
// its parts is a text that may be changed. A text that is undefined has no lines.
export function diff(before, after) {
  const blocks = [];
  for (const lines of compare(before?.split("\n") ?? [], after?.split("\n") ?? [])) {
    if (lines.same.length > 0) blocks.push({ kind: "same", parts: [{ text: lines.same.join("\n") }] });
    const runs = compare(wordsOf(lines.removed), wordsOf(lines.added));
    for (const kind of ["removed", "added"]) {
      if (lines[kind].length === 0) continue;
      const parts = runs.flatMap((run) => [{ text: run.same.join("") }, { text: run[kind].join(""), changed: true }]);
      blocks.push({ kind, parts: parts.filter((part) => part.text) });
    }
  }
  return blocks;
}
