// A guard that works cold, prestarted or as a worker: one line in, one line out.
let rest = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = chunk.split("\n"); // readline would also split inside strings, at U+2028
  lines[0] = rest + lines[0];
  rest = lines.pop();
  for (const { id, payload } of lines.map((line) => JSON.parse(line))) {
    const denied = JSON.stringify(payload.args).includes("sudo");
    console.log(JSON.stringify(denied ? { id, decision: "deny", reason: "sudo is not allowed" } : { id, decision: "pass" }));
  }
});
