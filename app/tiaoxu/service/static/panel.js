// The panel beside the sentences, which on a narrow screen is a sheet over them.

import { byId, plainKey } from "./dom.js";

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

function close() {
  if (panel.contains(document.activeElement)) findOpener()?.focus();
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
