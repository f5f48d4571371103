export default function hooksGuard(pi) {
  const feedback = []; // for the model, with the next prompt

  const scope = (ctx) => ({ cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId() });

  function callFields(event, ctx) {
    return { ...scope(ctx), tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.input };
  }

  function tell(ctx, reason) {
    if (ctx.hasUI) {
      ctx.ui.notify(reason, "error");
    } else {
      console.error(reason);
    }
  }

  // JSON leaves in some characters that a terminal obeys, or that change the order of a line.
  const printable = (text) => text.replace(/[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

  // Calls may run side by side, and pi shows one question at a time.
  let lastQuestion = Promise.resolve();
  function confirm(event, ctx, answer) {
    const call = printable(`${event.toolName} ${JSON.stringify(answer.updated_args ?? event.input)}`);
    const ask = () => ctx.ui.confirm("Run this call?", `${call}\n\n${answer.reason}`);
    lastQuestion = lastQuestion.then(ask).catch(() => false);
    return lastQuestion;
  }

  pi.on("tool_call", async (event, ctx) => {
    const answer = await respond("tool_call", callFields(event, ctx), { HOOKS_PI_HAS_UI: String(ctx.hasUI) });
    if (answer.decision === "ask" && !(await confirm(event, ctx, answer))) {
      return { block: true, reason: `The user has refused this call: ${answer.reason}` };
    }
    if (answer.decision === "deny") {
      return { block: true, reason: answer.reason, terminate: answer.halt };
    }
    settle(event.input, answer.updated_args);
  });

  pi.on("tool_result", async (event, ctx) => {
    const answer = await respond("tool_result", {
      ...callFields(event, ctx),
      tool_result: toolResult(event.content, event.isError),
    });
    const content = contentAfter(answer, event.content);
    if (blocks(answer) || answer.updated_result !== undefined) {
      return { content }; // which drops the structured content
    }
    return { content, structuredContent: event.structuredContent };
  });

  pi.on("input", async (event, ctx) => {
    const source = event.source === "extension" ? "system" : undefined;
    const answer = await respond("input", { ...scope(ctx), prompt: event.text, source });
    if (blocks(answer)) {
      tell(ctx, answer.reason);
      return { action: "handled" };
    }
    feedback.push(...answer.feedback);
    return { action: "continue" };
  });

  pi.on("before_agent_start", () => {
    if (feedback.length > 0) {
      return { message: { customType: "hooks", content: feedback.splice(0).join("\n"), display: false } };
    }
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "completed") {
      return;
    }
    const answer = await respond("agent_before_settle", scope(ctx));
    if (blocks(answer) && !answer.halt) {
      const entry = { type: "custom_message", customType: "hooks", content: answer.reason, display: true };
      return { entries: [...event.entries, entry], continue: true };
    }
  });

  pi.on("session_before_compact", async (event, ctx) => {
    const trigger = event.reason === "manual" ? "manual" : "auto";
    const answer = await respond("session_before_compact", { ...scope(ctx), trigger });
    if (blocks(answer)) {
      tell(ctx, answer.reason);
      return { cancel: true };
    }
  });

  pi.on("session_start", async (event, ctx) => {
    const answer = await respond("session_start", { ...scope(ctx), source: event.reason });
    feedback.push(...answer.feedback);
  });

  pi.on("session_shutdown", async (event, ctx) => {
    await respond("session_shutdown", { ...scope(ctx), reason: event.reason });
  });
}
