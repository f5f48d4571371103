export const HooksGuard = async ({ client, directory }) => {
  const roots = new Map(); // a session → the one that the user started
  const running = new Map(); // a call that was let run → its fields, until it ends
  const failures = new Map(); // the part of a message that holds a failure → the promise of the hooks' answer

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

  async function callFields({ tool, sessionID, callID }, args) {
    return { ...(await scope(sessionID)), tool_name: tool, tool_use_id: callID, tool_input: args };
  }

  const keyOf = ({ sessionID, callID }) => `${sessionID} ${callID}`;

  // A tool that throws has no tool.execute.after, so its error is judged on its way to the model.
  async function judgeFailure(part) {
    const { error, metadata } = part.state;
    const wasCutShort = metadata?.interrupted === true && typeof metadata.output === "string";
    const text = wasCutShort ? metadata.output : error;
    const fields = running.get(keyOf(part));
    if (running.delete(keyOf(part))) {
      failures.set(part.id, respond("tool.execute.after", { ...fields, tool_result: toolResult(text, true) }));
    }
    if (failures.has(part.id)) {
      const shown = textAfter(await failures.get(part.id), text);
      part.state = { ...part.state, error: shown, metadata: wasCutShort ? { ...metadata, output: shown } : metadata };
    }
  }

  return {
    "tool.execute.before": async (call, { args }) => {
      const fields = await callFields(call, args);
      const answer = await respond("tool.execute.before", fields);
      if (blocks(answer)) {
        throw new Error(answer.reason);
      }
      settle(args, answer.updated_args);
      running.set(keyOf(call), fields);
    },

    "tool.execute.after": async (call, result) => {
      if (!result) {
        return; // a subtask that has failed
      }
      running.delete(keyOf(call));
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
        if (part.type === "tool" && part.state.status === "error") {
          await judgeFailure(part);
        }
      }
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (typed.length === 0 || !installed("chat.message")) {
        return;
      }
      const prompt = typed.map((part) => part.text).join("\n");
      const answer = await respond("chat.message", { ...(await scope(sessionID)), prompt });
      if (blocks(answer)) {
        throw new Error(answer.reason);
      }
      const last = typed.at(-1);
      last.text = [last.text, ...answer.feedback].join("\n\n");
    },
  };
};
