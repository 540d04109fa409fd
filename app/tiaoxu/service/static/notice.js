// Says what was just done, and offers to undo it and whatever was done before.

import { button, byId, el, fill, refill, singleClickButton } from "./dom.js";
import { asFailure } from "./tasks.js";

const notice = byId("notice");
/** @type {{message: string, undo: () => unknown}[]} The latest is last. */
const history = [];

async function undoLatest() {
  const latest = history.pop();
  if (!latest) return;
  try {
    await latest.undo();
    const before = history.at(-1);
    show(before ? `Undone. Before that: ${before.message}` : "Undone.", Boolean(before));
  } catch (error) {
    history.push(latest);
    show(`Not undone. ${asFailure(error).message}`, true);
  }
}

/**
 * @param {string} message
 * @param {boolean} canUndo
 */
export function show(message, canUndo = false) {
  refill(
    notice,
    el("span", {}, message),
    canUndo && singleClickButton("Undo", undoLatest),
    button("Dismiss", () => fill(notice)),
  );
}

/**
 * @param {string} message
 * @param {() => unknown} undo
 */
export function offerUndo(message, undo) {
  history.push({ message, undo });
  show(message, true);
}

document.addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  // A text box has an undo of its own.
  if (isUndo && !event.repeat && !document.activeElement?.matches("input, textarea")) undoLatest();
});
