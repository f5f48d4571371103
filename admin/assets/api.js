// Calls the routes under api/.

async function call(route, init) {
  let response, text;
  try {
    response = await fetch(`api/${route}`, init);
    text = await response.text();
  } catch (error) {
    throw init.signal?.aborted ? error : new Error("The server cannot be reached.");
  }
  const isJSON = response.headers.get("Content-Type")?.startsWith("application/json");
  if (response.ok && isJSON) return JSON.parse(text);
  const isText = response.headers.get("Content-Type")?.startsWith("text/plain");
  const message = isJSON ? JSON.parse(text).error : isText && text.trim().slice(0, 300);
  throw new Error(message || `The server sent no data (status ${response.status}). You may need to sign in again.`);
}

export function get(route, signal, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return call(query ? `${route}?${query}` : route, { signal });
}

// post sends an object, or a string that is JSON already.
export function post(route, body, signal) {
  return call(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: typeof body === "string" ? body : JSON.stringify(body),
    signal,
  });
}
