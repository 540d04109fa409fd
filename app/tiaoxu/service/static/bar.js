// The bar above the sentences: progress, what there is to review, and each column's Copy.

/** @import { Entry, System } from "./types.js" */
import { button, byId, el, refill } from "./dom.js";
import * as notice from "./notice.js";
import { rows } from "./rows.js";
import { counted } from "./wording.js";

const COPIED_MILLISECONDS = 2000;
const progress = byId("progress", HTMLProgressElement);
const review = byId("review");
const headings = byId("headings");
/** @type {string[]} Each system's English, once all of it has arrived. */
let finished = [];

/**
 * A page that is served without HTTPS has no `navigator.clipboard`.
 * @param {string} text
 */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!copied) throw new Error("The browser refused.");
}

/**
 * @param {System} system
 * @param {number} column
 */
function heading({ name }, column) {
  const copier = button("Copy", async () => {
    try {
      await copy(finished[column]);
      copier.textContent = "Copied";
      setTimeout(() => (copier.textContent = "Copy"), COPIED_MILLISECONDS);
    } catch {
      notice.show("The browser does not let this page copy. Allow it in the site's settings.");
    }
  });
  copier.className = "primary";
  copier.disabled = true;
  const title = el("h2", {}, "English", el("span", { class: "system" }, `, by ${name}`));
  return el("div", { class: "line spread" }, title, copier);
}

/** @param {System[]} systems */
export function showColumns(systems) {
  refill(headings, el("h2", {}, "Chinese"), systems.map(heading));
  document.body.classList.toggle("comparing", systems.length > 1);
}

/** @param {string[]} texts Nothing while a translation is under way. */
export function offerCopy(texts) {
  finished = texts;
  for (const copier of headings.querySelectorAll("button")) copier.disabled = !texts.length;
}

/** @param {boolean} working */
export function showWorking(working) {
  progress.hidden = !working;
}

/** @param {Entry[]} entries */
export function showProgress(entries) {
  const done = entries.filter(({ pending }) => !pending).length;
  const total = counted(entries.length, "sentence");
  byId("summary").hidden = headings.hidden = !entries.length;
  byId("status").textContent = done < entries.length ? `${done} of ${total}` : total;
  progress.value = done / (entries.length || 1);
  const doubts = rows().filter((row) => row.doubtfulColumn >= 0).length;
  review.hidden = !doubts;
  review.textContent = `Next to review (${doubts})`;
}
