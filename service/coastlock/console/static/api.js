// Talking to the service. Paths are relative, so the console also works under a proxy's prefix.

const STORED_KEY = "coastlock.apiKey";
const READ_DEADLINE_MS = 8000;

/** `status` is 0 when nothing answered. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const apiKey = () => sessionStorage.getItem(STORED_KEY) ?? "";
export const setApiKey = (key) => sessionStorage.setItem(STORED_KEY, key);

export const get = (path) => ask(path, { signal: AbortSignal.timeout(READ_DEADLINE_MS) });

export async function ask(path, { key = apiKey(), headers = {}, ...options }) {
  // A header carries bytes, and a key may hold any letter.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  let response;
  try {
    response = await fetch(`v1/${path}`, { cache: "no-store", headers, ...options });
  } catch {
    throw new ApiError(0, "the service does not answer");
  }
  const content = await response.json().catch(() => null);
  if (response.ok && content) return content;
  throw new ApiError(response.status, content?.error ?? `the service answered ${response.status}`);
}

/** Run `work` again and again, resting longer when it is slow, so a busy service is spared. */
export async function poll(intervalMs, work) {
  for (;;) {
    const start = performance.now();
    await work().catch(reportError);
    const restMs = Math.min(5 * intervalMs, Math.max(intervalMs, 3 * (performance.now() - start)));
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
}
