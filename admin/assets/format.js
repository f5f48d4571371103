// Writes numbers and times for people.

export const number = (n) => n.toLocaleString();

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const sentence = (text) => text.replace(/^[a-z]+(?=[ ,])/, (word) => word[0].toUpperCase() + word.slice(1));

export function duration(ns) {
  const [unit, size] = [
    ["s", 1e9],
    ["ms", 1e6],
    ["µs", 1e3],
  ].find(([, least]) => ns >= least) ?? ["ns", 1];
  const value = ns / size;
  return `${value.toLocaleString(undefined, { maximumFractionDigits: value < 10 ? 1 : 0 })} ${unit}`;
}

const relativeTime = new Intl.RelativeTimeFormat("en");

export function relative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const found = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ].find(([, size]) => Math.abs(seconds) >= size);
  if (!found) return seconds > 5 ? "in under a minute" : "just now";
  return relativeTime.format(Math.round(seconds / found[1]), found[0]);
}

// moment leaves out today's date. The precision is "day", "minute" or "second".
export function moment(time, precision = "second") {
  const date = new Date(time);
  const today = new Date();
  const options = {};
  if (precision === "day" || date.toDateString() !== today.toDateString())
    Object.assign(options, { month: "short", day: "numeric" });
  if (date.getFullYear() !== today.getFullYear()) options.year = "numeric";
  if (precision !== "day") Object.assign(options, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  if (precision === "second") options.second = "2-digit";
  return date.toLocaleString(undefined, options);
}
