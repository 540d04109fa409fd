// The panel beside the sentences, which on a narrow screen is a sheet over them.

import { byId, focusOn, plainKey } from "./dom.js";

const TABS = /** @type {const} */ (["sentence", "corrections"]);
const panel = byId("panel");
/** Fires "close", and a tab's name when that is shown. */
export const panelEvents = new EventTarget();
/** @type {() => HTMLElement | undefined} Finds where the focus goes back to. */
let findOpener = () => undefined;

/** @param {(typeof TABS)[number]} shown */
export function openPanel(shown) {
  document.body.classList.add("panel-open");
  for (const tab of TABS) {
    byId(`${tab}-tab`).hidden = tab !== shown;
    byId(`show-${tab}`).ariaPressed = `${tab === shown}`;
  }
  panelEvents.dispatchEvent(new Event(shown));
}

/**
 * @param {typeof findOpener} finder
 * @param {boolean} takeFocus
 */
export function enterFrom(finder, takeFocus) {
  findOpener = finder;
  if (takeFocus) panel.focus({ preventScroll: true });
}

/**
 * Brings a row and one of its words out from under the sheet, if the panel is one.
 * @param {HTMLElement} row
 * @param {HTMLElement} word
 */
export function uncover(row, word) {
  if (panel.offsetLeft > 0) return;
  row.scrollIntoView({ block: "nearest" });
  word.scrollIntoView({ block: "nearest" });
}

function close() {
  if (panel.contains(document.activeElement)) focusOn(findOpener());
  document.body.classList.remove("panel-open");
  panelEvents.dispatchEvent(new Event("close"));
}

for (const tab of TABS) byId(`show-${tab}`).addEventListener("click", () => openPanel(tab));
byId("open-corrections").addEventListener("click", () => {
  openPanel("corrections");
  enterFrom(() => byId("open-corrections"), true);
});
byId("close-panel").addEventListener("click", close);
document.addEventListener("keydown", (event) => {
  if (plainKey(event) === "Escape" && !event.defaultPrevented) close();
});
