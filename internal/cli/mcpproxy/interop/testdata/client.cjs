// The official TypeScript client uses each part of the protocol, and prints what it got.
// Usage: client.cjs URL, or client.cjs PROGRAM ARGS...
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const types = require("@modelcontextprotocol/sdk/types.js");

async function main(command, ...args) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, elicitation: {} } });
  client.setRequestHandler(types.CreateMessageRequestSchema, ({ params }) => ({
    role: "assistant",
    model: "test",
    content: { type: "text", text: "sampled " + params.messages[0].content.text },
  }));
  client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada" } }));
  await client.connect(command.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args, env: process.env }));
  const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);

  const got = {};
  await client.ping(); // by now the server has added the tools for this client's capabilities
  got.tools = await client.listTools();
  got.call = await call("get-structured-content", { location: "Chicago" });
  got.image = await call("get-tiny-image", {});
  got.failure = await call("get-sum", { a: "x" });
  got.resources = await client.listResources();
  got.resource = await client.readResource({ uri: "demo://resource/static/document/startup.md" });
  got.prompts = await client.listPrompts();
  got.prompt = await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } });
  got.sampling = await call("trigger-sampling-request", { prompt: "a poem" });
  got.elicitation = await call("trigger-elicitation-request", {});

  const abort = new AbortController();
  const onprogress = (progress) => {
    got.progress ??= progress;
    abort.abort("cancelled at the first step");
  };
  got.cancellation = await call("trigger-long-running-operation", { duration: 3, steps: 60 }, { onprogress, signal: abort.signal })
    .catch((error) => error.message);

  const research = { name: "simulate-research-query", arguments: { topic: "owls" } };
  const start = () => client.request({ method: "tools/call", params: { ...research, task: {} } }, types.CreateTaskResultSchema);
  const tasks = client.experimental.tasks;
  const [kept, dropped] = [(await start()).task.taskId, (await start()).task.taskId];
  got.cancelledTask = (await tasks.cancelTask(dropped)).status;
  got.task = (await tasks.getTaskResult(kept, types.CallToolResultSchema)).content;
  got.taskStatus = (await tasks.getTask(kept)).status;

  await client.close();
  console.log(JSON.stringify(got));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
