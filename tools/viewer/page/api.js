// Requests to the viewer. Addresses are relative, so that a proxy may serve the page under any path.

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `api/${path}?${new URLSearchParams(given)}`;
}

export async function request(url, body, timeout = 15_000) {
  const options = body ? { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) } : {};
  // fetch refuses an address that inherits a password from the page's own.
  const target = Object.assign(new URL(url, location.href), { username: "", password: "" });
  const response = await fetch(target, { ...options, signal: AbortSignal.timeout(timeout) }).catch(() => {
    throw new Error("The viewer does not answer.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export const get = async (path, query, timeout) => (await request(address(path, query), null, timeout)).json();

export const post = async (path, body) => (await request(`api/${path}`, body)).json();

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Wraps an async function so that `isCurrent()` turns false once it is called again: late answers are dropped. */
export function latestOnly(work) {
  let calls = 0;
  return (...rest) => {
    const call = ++calls;
    return work(() => call === calls, ...rest);
  };
}
