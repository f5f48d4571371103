// Calls the routes under api/.

// So many milliseconds go by before a request is given up.
const patience = { GET: 30_000, POST: 120_000 };

// The link of "hooks ui" has a token. It is kept in the storage of this origin, which unlike a
// cookie goes to no other port. It leaves the address at once, and is kept once it has worked.
const tokenKey = "hooks-token";
let offeredToken = new URLSearchParams(location.search).get("token");
if (offeredToken) history.replaceState(null, "", location.pathname + location.hash);

// An error with a status is the server's own word.
function failureOf(response, text) {
  const type = response.headers.get("Content-Type") ?? "";
  let message = `The server sent no data (status ${response.status}). You may need to sign in again.`;
  if (type.startsWith("application/json")) message = JSON.parse(text).error || message;
  if (type.startsWith("text/plain")) message = text.trim().slice(0, 300) || message;
  return Object.assign(new Error(message), { status: response.status });
}

async function call(method, route, body, signal) {
  const offered = offeredToken;
  const token = offered || localStorage.getItem(tokenKey);
  const headers = new Headers();
  if (token) headers.set("Authorization", `Bearer ${encodeURIComponent(token)}`);
  if (body) headers.set("Content-Type", "application/json");
  const timeout = AbortSignal.timeout(patience[method]);

  let response, text;
  try {
    response = await fetch(`api/${route}`, {
      method,
      headers,
      body,
      signal: AbortSignal.any([timeout, signal ?? timeout]),
    });
    text = await response.text();
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Error(timeout.aborted ? "The server does not answer." : "The server cannot be reached.");
  }
  if (offered && response.ok) localStorage.setItem(tokenKey, offered);
  if (offered && response.status === 401) {
    // an old link, where a newer one may have been opened
    offeredToken = null;
    return call(method, route, body, signal);
  }
  if (!response.ok || !response.headers.get("Content-Type")?.startsWith("application/json"))
    throw failureOf(response, text);
  return JSON.parse(text);
}

// queryOf leaves out the parameters that are empty. It starts with a question mark, if there are any.
export function queryOf(params) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return query && `?${query}`;
}

export const get = (route, signal, params = {}) => call("GET", route + queryOf(params), undefined, signal);

// post sends an object, or a string that is JSON already.
export const post = (route, body, signal) =>
  call("POST", route, typeof body === "string" ? body : JSON.stringify(body), signal);
