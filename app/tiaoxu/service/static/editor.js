// Editing a sentence's English in its row. What is saved is a correction of the sentence.

import { button, el, plainKey } from "./dom.js";
import * as notice from "./notice.js";
import { trySaving } from "./saving.js";
import { keep, kept } from "./session.js";

/** @param {string} source */
const draftName = (source) => `edit ${source}`;

/**
 * What was typed for a sentence and not yet saved.
 * @param {string} source
 */
export const draftOf = (source) => kept(draftName(source));

/**
 * @param {string} source
 * @param {string} english
 * @param {{close: () => void, reopen: () => void}} cell
 */
export function editor(source, english, cell) {
  const box = el("textarea", { lang: "en", "aria-label": "Your English", required: "" });
  const state = el("div");
  const buttons = [el("button", { class: "primary" }, "Save"), button("Cancel", cancel)];
  const form = el("form", { class: "editor" }, box, el("div", { class: "line" }, buttons), state);
  box.value = draftOf(source) || english;

  function close() {
    keep(draftName(source), "");
    cell.close();
  }

  function cancel() {
    const typed = box.value;
    close();
    if (typed === english) return;
    notice.offerUndo("Your edit was dropped.", () => {
      keep(draftName(source), typed);
      cell.reopen();
    });
  }

  box.addEventListener("input", () => keep(draftName(source), box.value));
  form.addEventListener("keydown", (event) => {
    const key = plainKey(event);
    if (key === "Escape") cancel();
    else if (key === "Enter" && event.target === box) form.requestSubmit();
    else return;
    event.preventDefault();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const typed = box.value;
    const saved = await trySaving({ kind: "sentence", chinese: source, english: typed }, state);
    if (saved && box.value === typed) close();
  });
  return { form, box };
}
