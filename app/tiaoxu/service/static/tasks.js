// Runs work that waits for the service, and shows what goes wrong where it was asked for.

import { connection, Failure } from "./api.js";
import { all, el, fill } from "./dom.js";

/**
 * Any other error is a fault of the page, and is thrown on.
 * @param {unknown} error
 */
export function asFailure(error) {
  if (error instanceof Failure) return error;
  throw error;
}

/**
 * @param {string} message
 * @param {boolean} outage Whether it stops being true when the service is back.
 */
export function problem(message, outage = false) {
  return el("p", { class: outage ? "problem outage" : "problem", role: "alert" }, message);
}

/** Work of one kind, of which only the latest matters. */
export class Task {
  #running = new AbortController();
  #place;

  /** @param {Element} place Where a failure is shown. */
  constructor(place) {
    this.#place = place;
  }

  stop() {
    this.#running.abort();
  }

  /** @param {(signal: AbortSignal) => Promise<unknown>} work */
  async run(work) {
    this.stop();
    this.#running = new AbortController();
    const { signal } = this.#running;
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) this.fail(asFailure(error));
    }
  }

  /** @param {Failure} failure */
  fail({ message, outage }) {
    fill(this.#place, problem(message, outage));
  }
}

connection.addEventListener("back", () => {
  for (const stale of all(document, ".outage")) {
    stale.textContent = "The service could not be reached, but is back. Try again.";
  }
});
