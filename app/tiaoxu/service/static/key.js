// The form for an API key or an editor's key. It never takes the focus unasked.

import { listShared } from "./corrections.js";
import { byId, fill, hint } from "./dom.js";
import { keep } from "./session.js";
import { asFailure, problem, Task } from "./tasks.js";

const form = byId("key-form");
const input = byId("key", HTMLInputElement);
const opener = byId("open-key");
const state = byId("key-state");
const trying = new Task(state);
let required = false;

/** @param {import("./types.js").Settings} settings */
export function offerKey({ keyRequired, suggestions }) {
  required = keyRequired;
  opener.hidden = !keyRequired && !suggestions;
}

export function askForKey() {
  form.hidden = false;
}

/** @param {AbortSignal} signal */
async function verdict(signal) {
  if (!input.value.trim()) return hint("This tab now uses no key.");
  try {
    const { canEdit } = await listShared({ limit: "1" }, signal);
    if (canEdit) return hint("The key is accepted. Your corrections now hold for the whole team.");
    if (required) return hint("The key is accepted. Your corrections stay in this browser.");
  } catch (error) {
    if (asFailure(error).status !== 403) throw error;
  }
  return problem("The service does not accept that key. Check it, and try again.");
}

/** @param {() => unknown} listener */
export function onKey(listener) {
  form.addEventListener("submit", listener);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  keep("key", input.value.trim());
  fill(state, hint("Trying the key…"));
  trying.run(async (signal) => fill(state, await verdict(signal)));
});
opener.addEventListener("click", () => {
  askForKey();
  input.focus();
});
byId("close-key").addEventListener("click", () => {
  form.hidden = true;
  opener.focus();
});
