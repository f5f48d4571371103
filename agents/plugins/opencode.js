export const HooksGuard = async ({ client, directory }) => {
  const roots = new Map(); // a session → the one that the user started
  const denied = new Set(); // calls whose error is the hooks' own
  const inCommand = new Set(); // sessions whose next prompt is the text of a slash command
  const failures = new Map(); // the part of a message that holds a failure → the promise of its judged state

  async function rootOf(id) {
    if (!roots.has(id)) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      roots.set(id, data.parentID ? await rootOf(data.parentID) : id);
    }
    return roots.get(id);
  }

  // A subagent has a session of its own in OpenCode. For the hooks it shares that of its parent.
  async function scope(id) {
    const root = await rootOf(id);
    return { cwd: directory, session_id: root, agent_id: root === id ? undefined : id };
  }

  // The name of an MCP tool is that of its server, an underscore and its own.
  async function serverOf(tool) {
    if (!tool.includes("_")) {
      return undefined;
    }
    const { data } = await client.mcp.status({ throwOnError: true });
    const servers = Object.keys(data).map((name) => name.replace(/[^\w-]/g, "_"));
    const fitting = servers.filter((server) => tool.startsWith(`${server}_`));
    return fitting.sort().at(-1); // the longest
  }

  async function callFields({ tool, sessionID, callID }, args) {
    const call = { tool_name: tool, tool_use_id: callID, tool_input: args, mcp_server: await serverOf(tool) };
    return { ...(await scope(sessionID)), ...call };
  }

  const keyOf = ({ sessionID, callID }) => `${sessionID} ${callID}`;

  // A tool that throws has no tool.execute.after, so its error is judged on its way to the model.
  // judgeFailure returns the state that the model is to see, and stores it for a session that is resumed.
  async function judgeFailure(part) {
    const state = { ...part.state, metadata: { ...part.state.metadata, judgedByHooks: true } };
    if (!denied.delete(keyOf(part))) {
      const wasCutShort = state.metadata.interrupted === true && typeof state.metadata.output === "string";
      const text = wasCutShort ? state.metadata.output : state.error;
      const fields = await callFields(part, state.input ?? {});
      const answer = await respond("tool.execute.after", { ...fields, tool_result: toolResult(text, true) });
      state.error = textAfter(answer, text);
      if (wasCutShort) {
        state.metadata.output = state.error;
      }
    }
    await store({ ...part, state }).catch(() => {}); // the next process then judges it again
    return state;
  }

  // The client that a plugin is given has no method for this request.
  async function store(part) {
    const url = `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`;
    await client._client.patch({ url, body: part, headers: { "Content-Type": "application/json" } });
  }

  return {
    "tool.execute.before": async (call, { args }) => {
      const answer = await respond("tool.execute.before", await callFields(call, args));
      if (blocks(answer)) {
        denied.add(keyOf(call));
        throw new Error(answer.reason);
      }
      settle(args, answer.updated_args);
    },

    "tool.execute.after": async (call, result) => {
      if (!result) {
        return; // a subtask that has failed
      }
      const isMCP = Array.isArray(result.content);
      const answer = await respond("tool.execute.after", {
        ...(await callFields(call, call.args)),
        tool_result: toolResult(isMCP ? result.content : result.output, result.isError),
        exit_code: result.metadata?.exit,
      });
      if (blocks(answer) || answer.updated_result !== undefined) {
        delete result.attachments;
        delete result.structuredContent;
      }
      if (isMCP) {
        result.content = contentAfter(answer, result.content);
      } else {
        result.output = textAfter(answer, result.output);
      }
    },

    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.type !== "tool" || part.state.status !== "error" || part.state.metadata?.judgedByHooks) {
          continue;
        }
        if (!failures.has(part.id)) {
          failures.set(part.id, judgeFailure(part));
        }
        part.state = await failures.get(part.id);
      }
    },

    // The text of a command may hold the output of programs, which no person has typed.
    "command.execute.before": async ({ sessionID }) => {
      inCommand.add(sessionID);
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      const source = inCommand.delete(sessionID) ? "system" : undefined;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (typed.length === 0 || !installed("chat.message")) {
        return;
      }
      const prompt = typed.map((part) => part.text).join("\n");
      const answer = await respond("chat.message", { ...(await scope(sessionID)), prompt, source });
      if (blocks(answer)) {
        throw new Error(answer.reason);
      }
      const last = typed.at(-1);
      last.text = [last.text, ...answer.feedback].join("\n\n");
    },
  };
};
