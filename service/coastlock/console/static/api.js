// Talking to the service. Paths are relative, so the console also works under a proxy's prefix.

import { redraw } from "./dom.js";

const STORED_KEY = "coastlock.apiKey";
const READ_DEADLINE_MS = 8000;
const RETRY_S = 2;

/** `status` is 0 when nothing answered. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export let apiKey = sessionStorage.getItem(STORED_KEY) ?? "";

/** A key is stored only by `keepApiKey`, once it is known not to be the admin key. */
export function useApiKey(key) {
  apiKey = key;
  sessionStorage.removeItem(STORED_KEY);
}

export const keepApiKey = () => apiKey && sessionStorage.setItem(STORED_KEY, apiKey);

/** A path with those of the parameters that have a value. */
export function pathOf(route, parameters) {
  const query = `${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
  return query ? `${route}?${query}` : route;
}

export const get = (path) => ask(path, { signal: AbortSignal.timeout(READ_DEADLINE_MS) });

export async function ask(path, { key = apiKey, headers = {}, read = (response) => response.json(), ...options }) {
  // A header carries bytes, and a key may hold any letter.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  let response;
  try {
    response = await fetch(`v1/${path}`, { cache: "no-store", headers, ...options });
    if (response.ok) return await read(response);
  } catch {
    throw new ApiError(0, "the service does not answer");
  }
  const content = await response.json().catch(() => null);
  throw new ApiError(response.status, content?.error ?? `the service answered ${response.status}`);
}

/** Something that a panel draws. It holds no answer that does not fit the question now asked. */
export class Query {
  #question = null;
  #dueMs = 0;
  value = null;
  error = null;

  /**
   * Asks if need be, and has the page redrawn when the answer comes. A new `edition` asks the same
   * path again. Until then the old value stays only if it `stillFits`.
   */
  of(path, { everyS = Infinity, edition, stillFits = () => false } = {}) {
    const isNew = path !== this.#question?.path;
    if (isNew) [this.value, this.error] = [this.value && stillFits(this.value) ? this.value : null, null];
    if (isNew || edition !== this.#question.edition || performance.now() >= this.#dueMs) {
      this.#ask((this.#question = { path, edition, stillFits }), everyS);
    }
    return this;
  }

  /** After a change, whose effect should show at once. */
  expire() {
    this.#dueMs = 0;
  }

  async #ask(question, everyS) {
    const startMs = performance.now();
    this.#dueMs = Infinity;
    const answer = await get(question.path).catch((error) => error);
    question.isAnswered = true;
    if (question !== this.#question) {
      // On a slow line each answer is overtaken, and a live view would otherwise never move on.
      if (answer instanceof ApiError || this.#question.isAnswered || !this.#question.stillFits(answer)) return;
      this.value = answer;
      return redraw();
    }
    this.error = answer instanceof ApiError ? answer : null;
    if (!this.error) this.value = answer;
    const restS = this.error && this.error.status !== 404 ? RETRY_S : everyS;
    this.#dueMs = performance.now() + restMs(1000 * restS, startMs);
    redraw();
  }
}

/** Longer after a slow answer, so that a busy service is spared. */
export const restMs = (usualMs, startMs) => Math.max(usualMs, Math.min(5000, 3 * (performance.now() - startMs)));
