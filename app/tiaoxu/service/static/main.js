// Starts the page, and translates again whenever the text, a choice or a correction changes.

/** @import { Correction, Entry, Settings } from "./types.js" */
import { connection, Failure, get } from "./api.js";
import { offerCopy, showColumns, showProgress, showWorking } from "./bar.js";
import { onChange, warnIfUnused } from "./corrections.js";
import * as correctionsList from "./corrections-list.js";
import { button, byId, fill } from "./dom.js";
import { offerFormats } from "./files.js";
import { followRows } from "./inspector.js";
import { askForKey, offerKey, onKey } from "./key.js";
import { vet } from "./own-corrections.js";
import { panelEvents } from "./panel.js";
import { rows, showRows } from "./rows.js";
import { onText, sourceText } from "./source.js";
import { chosenSystems, offerSystems, onSystems } from "./systems.js";
import { problem, Task } from "./tasks.js";
import { markStale, translate } from "./translation.js";
import { tooLong } from "./wording.js";

const TYPING_PAUSE = 250; // milliseconds
const error = byId("error");
/** @type {Settings | undefined} Missing until the service has answered. */
let settings;
let typingTimer = 0;

class Translating extends Task {
  /**
   * @override
   * @param {Failure} failure
   */
  fail({ message, status, outage }) {
    showWorking(false);
    const note = problem(outage ? `${message} The page will carry on when it is back.` : message);
    if (status >= 500) note.append(button("Try again", () => update()));
    if (status === 403) askForKey();
    fill(error, note);
  }
}
const translating = new Translating(error);

/** @param {AbortSignal} signal */
async function connect(signal) {
  /** @type {Settings} */
  const found = await get("frontend/settings", signal);
  offerSystems((await get("health", signal)).model);
  showColumns(chosenSystems());
  offerFormats(found.supportedFilesFormat);
  offerKey(found);
  correctionsList.expectEditors(found.suggestions);
  return found;
}

/** @param {Entry[]} entries */
function show(entries) {
  showRows(entries);
  showProgress(entries);
  followRows();
}

/** @param {Correction} [saved] The correction that is the reason for this. */
function update(saved) {
  translating.run(async (signal) => {
    offerCopy([]);
    showWorking(true);
    settings ??= await connect(signal);
    const text = sourceText();
    if ([...text].length > settings.charLimit) {
      show([]);
      throw new Failure(tooLong(settings.charLimit));
    }
    await vet(signal);
    const systems = chosenSystems();
    offerCopy(await translate(text, { systems, signal, show, urgent: saved?.chinese }));
    showWorking(false);
    fill(error);
    const sentences = rows().flatMap((row) => row.versions.map(({ sentence }) => sentence));
    if (saved) warnIfUnused(saved, sentences);
  });
}

/** @param {Correction} [saved] */
function renew(saved) {
  markStale();
  update(saved);
  correctionsList.refresh();
}

onText(() => {
  // From now on, the English of the text before must not be copied.
  translating.stop();
  offerCopy([]);
  clearTimeout(typingTimer);
  typingTimer = setTimeout(update, TYPING_PAUSE);
});
onSystems(() => {
  showColumns(chosenSystems());
  renew();
});
onKey(() => renew());
onChange(renew);
panelEvents.addEventListener("corrections", correctionsList.refresh);
connection.addEventListener("back", () => {
  settings = undefined; // it may be back with another model or other limits
  fill(error);
  update();
  correctionsList.refresh();
});
update();
