// Saves and removes corrections: for the team with an editor's key, or else in this browser.

/** @import { Correction, CorrectionList, Sentence } from "./types.js" */
import { discard, get, post } from "./api.js";
import * as notice from "./notice.js";
import * as own from "./own-corrections.js";
import { kept } from "./session.js";
import { asFailure } from "./tasks.js";

const SIGNAL = "tiaoxu-changed"; // other tabs hear when this is written
const LONGEST_NAMED = 24;

/** @type {((saved?: Correction) => unknown)[]} */
const listeners = [];

/** An undone removal gives a correction a new id, which an earlier step's undo must find. */
const laterIds = new Map();

/** @param {(saved?: Correction) => unknown} listener Hears of changes made in any tab. */
export const onChange = (listener) => listeners.push(listener);

/** @param {Correction} [saved] */
function tellListeners(saved) {
  for (const listener of listeners) listener(saved);
}

/** @param {Correction} [saved] */
function announce(saved) {
  tellListeners(saved);
  try {
    localStorage.setItem(SIGNAL, `${Math.random()}`);
  } catch {
    // Other tabs then catch up at their next translation.
  }
}

addEventListener("storage", ({ key }) => {
  if (key === SIGNAL || key === null) tellListeners();
});

/**
 * @param {Record<string, string>} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<CorrectionList>}
 */
export const listShared = (query, signal) =>
  get(`corrections?${new URLSearchParams(query)}`, signal);

/** Asked afresh each time, since the operator can change the keys. */
export async function canEdit() {
  return Boolean(kept("key")) && (await listShared({ limit: "1" })).canEdit;
}

/**
 * @param {Correction} correction
 * @returns {Promise<Correction>}
 */
const share = ({ kind, chinese, english }) => post("corrections", { kind, chinese, english });

/** @param {Correction} correction */
async function unshare({ id }) {
  while (laterIds.has(id)) id = laterIds.get(id);
  try {
    await discard(`corrections/${id}`);
  } catch (error) {
    if (asFailure(error).status !== 404) throw error; // someone else was quicker
  }
}

/** @param {Correction} correction */
function named({ chinese }) {
  const letters = [...chinese];
  return letters.length > LONGEST_NAMED ? `${letters.slice(0, LONGEST_NAMED).join("")}…` : chinese;
}

/**
 * @param {string} message
 * @param {() => unknown} undo
 * @param {Correction} [saved]
 */
function done(message, undo, saved) {
  notice.offerUndo(message, async () => {
    await undo();
    announce();
  });
  announce(saved);
}

/** @param {Correction} correction */
async function saveForTeam(correction) {
  const shared = await share(correction);
  // One in this browser would win over the team's.
  const restore = own.replace((each) => own.areRivals(each, correction));
  const undo = () => unshare(shared).then(restore);
  done(`Saved ${named(correction)} for the team.`, undo, correction);
}

/** @param {Correction} correction */
async function saveInBrowser(correction) {
  // A trial first: if together they passed a limit, every later translation would fail.
  const others = own.list().filter((each) => !own.areRivals(each, correction));
  await post("translate", { q: "", ...own.fields([...others, correction]) });
  const undo = own.replace((each) => own.areRivals(each, correction), [correction]);
  done(`Saved ${named(correction)} in this browser.`, undo, correction);
}

/** @param {Correction} wanted */
export async function save(wanted) {
  const correction = await own.checked(wanted);
  await ((await canEdit()) ? saveForTeam(correction) : saveInBrowser(correction));
}

/** @param {Correction} correction */
export async function remove(correction) {
  const { id, kind, chinese } = correction;
  const message = `Removed ${named(correction)}.`;
  if (id === undefined) {
    const undo = own.replace((each) => each.kind === kind && each.chinese === chinese);
    done(message, undo);
  } else {
    await unshare(correction);
    done(message, async () => laterIds.set(id, (await share(correction)).id));
  }
}

/**
 * A correction can be sound and still not apply, which must not pass in silence.
 * @param {Correction} correction
 * @param {Sentence[]} sentences
 */
export function warnIfUnused({ kind, chinese, english }, sentences) {
  const letters = (/** @type {string} */ text) => text.toLowerCase().replace(/\s/g, "");
  const holders = sentences.filter(({ source }) => source.includes(chinese));
  const used = holders.some(({ translation }) => letters(translation).includes(letters(english)));
  if (used || !holders.length) return;
  const reason =
    kind === "term"
      ? "A term must be whole words, and gives way to a longer term or a corrected sentence."
      : "It goes against a term in the corrections or the glossary.";
  notice.show(`Saved, but not used in this text. ${reason}`, true);
}
