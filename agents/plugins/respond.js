const DECISIONS = ["pass", "allow", "ask", "deny"];
const MAX_REPLY = 128 * 1024 * 1024;

// installed reports whether the hooks want to hear of an event.
const installed = (event) => event in settings.hooks;

// run starts one handler, with no shell. It fails unless the handler gives a decision in time.
function run(handler, payload, env) {
  return new Promise((resolve, reject) => {
    const options = {
      cwd: payload.cwd,
      env: { ...process.env, ...env },
      timeout: (handler.timeout ?? 30) * 1000,
      killSignal: "SIGKILL",
      maxBuffer: MAX_REPLY,
      windowsHide: true,
    };
    const input = JSON.stringify(payload);
    const child = execFile(handler.command, handler.args, options, (error, stdout, stderr) => {
      const reply = parseReply(stdout);
      if (reply && (!error || reply.decision === "deny")) {
        resolve(reply);
      } else {
        reject(new Error(causeOf(handler, error, stderr)));
      }
    });
    child.stdin?.on("error", () => {}); // a program that does not read its input is reported by its end
    child.stdin?.end(input);
  });
}

function parseReply(stdout) {
  try {
    const reply = JSON.parse(stdout);
    return DECISIONS.includes(reply.decision) ? reply : undefined;
  } catch {
    return undefined;
  }
}

function causeOf(handler, error, stderr) {
  if (!error) {
    return `${handler.command} printed no decision`;
  }
  if (error.code === "ENOENT") {
    return handler.args.includes("--portable") ? ADVICE.portable : ADVICE.installed;
  }
  if (error.killed) {
    return `${handler.command} did not answer in time`;
  }
  const complaint = String(stderr ?? "").trim().slice(0, 500);
  return `${handler.command} ended with ${error.signal ?? error.code} ${complaint}`.trim();
}

// respond asks each handler of an event in turn, and returns their joint answer. It never fails: around a tool,
// a handler that fails has denied.
async function respond(event, fields, env) {
  const payload = { hook_event_name: event, ...fields };
  const joint = { decision: "pass", feedback: [] };
  for (const [index, handler] of (settings.hooks[event] ?? []).entries()) {
    let reply;
    try {
      reply = await run(handler, payload, env);
    } catch (error) {
      if (!payload.tool_name || handler.args?.includes("--fail-open")) {
        continue;
      }
      const outcome = payload.tool_result ? "the result is withheld" : "denied";
      reply = { decision: "deny", reason: `${outcome}, because the hooks could not be asked: ${error.message}` };
    }
    if (reply.decision === "deny") {
      return { ...reply, feedback: [] };
    }
    if (reply.decision === "ask") {
      joint.decision = "ask";
      joint.reason = reply.reason;
    }
    if (reply.updated_args !== undefined && index > 0) {
      const reason =
        "denied, because one hooks.json rewrote the arguments after another had judged them: " +
        "install the one that rewrites first, or make them layers";
      return { decision: "deny", reason, feedback: [] };
    }
    if (reply.updated_args !== undefined) {
      joint.updated_args = payload.tool_input = reply.updated_args;
    }
    if (reply.updated_result !== undefined) {
      joint.updated_result = payload.tool_result.output = reply.updated_result;
    }
    joint.feedback.push(...(reply.feedback ?? []));
  }
  return joint;
}

const blocks = (answer) => answer.decision === "ask" || answer.decision === "deny";

// settle gives a call the arguments that were judged, and keeps any later plugin from changing them.
function settle(args, rewritten) {
  if (rewritten !== undefined) {
    for (const key of Object.keys(args)) {
      delete args[key];
    }
    Object.defineProperties(args, Object.getOwnPropertyDescriptors(rewritten)); // even one named __proto__
  }
  lock(args);
}

function lock(object) {
  if (object === null || typeof object !== "object" || !Object.isExtensible(object)) {
    return;
  }
  for (const [key, value] of Object.entries(object)) {
    lock(value);
    const set = (other) => {
      if (other !== value) {
        throw new Error(
          `denied, because a plugin changed the argument "${key}" after the hooks had judged it: ` +
            "have that plugin load before hooks-guard.js, or make it a hook in hooks.json",
        );
      }
    };
    Object.defineProperty(object, key, { get: () => value, set, enumerable: true, configurable: false });
  }
  Object.preventExtensions(object);
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

// toolResult is the field of a payload that tells how a call ended. One block of text is given as that text.
function toolResult(output, failed) {
  const isText = Array.isArray(output) && output.length === 1 && output[0].type === "text";
  return { status: failed ? "error" : "success", output: isText ? output[0].text : output };
}

// textAfter returns what the model is to see of a result that is text.
function textAfter(answer, text) {
  const shown = blocks(answer) ? answer.reason : asText(answer.updated_result ?? text);
  return [shown, ...answer.feedback].join("\n\n");
}

// contentAfter returns what the model is to see of a result that is a list of blocks.
function contentAfter(answer, content) {
  const block = (text) => ({ type: "text", text });
  const shown = blocks(answer) ? answer.reason : (answer.updated_result ?? content);
  const isContent = Array.isArray(shown) && shown.every((item) => typeof item?.type === "string");
  return [...(isContent ? shown : [block(asText(shown))]), ...answer.feedback.map(block)];
}
