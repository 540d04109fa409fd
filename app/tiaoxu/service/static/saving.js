// Saves a correction from a form, once at a time, and says in the form why it was not saved.

/** @import { Correction } from "./types.js" */
import { save } from "./corrections.js";
import { fill } from "./dom.js";
import { asFailure, problem } from "./tasks.js";

/**
 * Returns whether it was saved.
 * @param {Correction} correction
 * @param {HTMLElement} state Where a refusal is shown.
 */
export async function trySaving(correction, state) {
  if (state.ariaBusy) return false;
  state.ariaBusy = "true";
  fill(state);
  try {
    await save(correction);
    return true;
  } catch (error) {
    const { message, outage } = asFailure(error);
    fill(state, problem(`Not saved. ${message}`, outage));
    return false;
  } finally {
    state.ariaBusy = null;
  }
}
