// Talks to the service, notices when it stops answering, and says when it is back.

import { kept } from "./session.js";
import { inPlainWords, UNREACHABLE } from "./wording.js";

// In milliseconds.
const PATIENCE = 5_000;
const LONGEST_WAIT = 300_000;
const RETRY_PAUSE = 2_000;

/** Fires "back" when an outage is over. */
export const connection = new EventTarget();
let waiting = false;

/** Something that went wrong, with a message for the user. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {{status?: number, outage?: boolean}} details
   */
  constructor(message, { status = 0, outage = false } = {}) {
    super(message);
    this.status = status;
    this.outage = outage;
  }
}

/** @param {string} path */
async function answers(path) {
  try {
    return (await fetch(path, { signal: AbortSignal.timeout(PATIENCE) })).status < 500;
  } catch {
    return false;
  }
}

async function awaitReturn() {
  if (waiting) return;
  waiting = true;
  do {
    await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE));
  } while (!(await answers("health")));
  waiting = false;
  connection.dispatchEvent(new Event("back"));
}

/**
 * @param {string} message
 * @returns {Failure}
 */
function outage(message) {
  awaitReturn();
  return new Failure(message, { outage: true });
}

/**
 * A slow translation may take its time, for as long as the service shows that it is alive.
 * @param {string} path
 * @param {RequestInit} request
 */
async function watchedFetch(path, request) {
  const watchdog = new AbortController();
  const timer = setInterval(async () => {
    if (!(await answers("health/live"))) watchdog.abort();
  }, PATIENCE);
  const signals = [watchdog.signal, AbortSignal.timeout(LONGEST_WAIT)];
  if (request.signal) signals.push(request.signal);
  try {
    const response = await fetch(path, { ...request, signal: AbortSignal.any(signals) });
    return { status: response.status, ok: response.ok, text: await response.text() };
  } catch (error) {
    throw request.signal?.aborted ? error : outage(UNREACHABLE);
  } finally {
    clearInterval(timer);
  }
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} request
 */
async function send(path, request) {
  const { status, ok, text } = await watchedFetch(path, request);
  request.signal?.throwIfAborted();
  if (ok) return text;
  const error = parsed(text)?.error ?? "";
  const message = inPlainWords(status, error);
  if (status === 429 || (status >= 500 && !error)) throw outage(message);
  if (path === "health") throw outage("The service is not ready.");
  throw new Failure(message, { status });
}

/**
 * @param {string} text
 * @returns {any} The caller knows the reply's shape.
 */
function reply(text) {
  const body = parsed(text);
  if (!body) throw outage(UNREACHABLE); // such as a proxy's page
  return body;
}

/**
 * For a request with no body to carry the key.
 * @param {string} method
 * @param {AbortSignal} [signal]
 * @returns {RequestInit}
 */
function withKey(method, signal) {
  const key = kept("key");
  const fitsHeader = /^[ -~]+$/.test(key);
  return { method, signal, headers: fitsHeader ? { Authorization: `Bearer ${key}` } : {} };
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export const getText = (path, signal) => send(path, withKey("GET", signal));

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export const get = async (path, signal) => reply(await getText(path, signal));

/** @param {string} path */
export const discard = (path) => send(path, withKey("DELETE"));

/**
 * @param {string} path
 * @param {object} fields
 * @param {AbortSignal} [signal]
 */
export async function post(path, fields, signal) {
  const body = JSON.stringify({ ...fields, api_key: kept("key") });
  const headers = { "Content-Type": "application/json" };
  return reply(await send(path, { method: "POST", headers, body, signal }));
}

/**
 * @param {string} path
 * @param {File} file
 * @param {object} fields
 * @param {AbortSignal} signal
 */
export async function upload(path, file, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, api_key: kept("key") })) {
    body.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  body.set("file", file);
  return reply(await send(path, { method: "POST", body, signal }));
}
