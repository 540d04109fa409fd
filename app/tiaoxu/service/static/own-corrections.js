// The corrections that live in this browser, and travel with each request.
// Storage is read afresh for every change, since another tab may have written to it.

/** @import { Correction } from "./types.js" */
import { Failure, post } from "./api.js";
import { asFailure } from "./tasks.js";

// Each holds an object of Chinese to English, the newest last.
const STORES = { term: "tiaoxu-corrections", sentence: "tiaoxu-sentences" };
const KINDS = /** @type {const} */ (["term", "sentence"]);
// What the service said of each correction: its key, or why it refuses it.
const VERDICTS = "tiaoxu-verdicts";
export const REPLACED = "A newer correction of the same Chinese takes its place.";

/**
 * @param {string} store
 * @returns {Map<string, any>}
 */
function read(store) {
  try {
    return new Map(Object.entries(JSON.parse(localStorage.getItem(store) ?? "{}")));
  } catch {
    return new Map();
  }
}

/** @param {Correction} correction */
const nameOf = ({ kind, chinese, english }) => JSON.stringify([kind, chinese, english]);

/** @param {Correction} correction */
const topicOf = ({ kind, key, chinese }) => `${kind} ${key ?? chinese}`;

/**
 * @param {Correction[]} corrections
 * @param {Correction["kind"]} kind
 */
function pairs(corrections, kind) {
  const ofKind = corrections.filter((each) => each.kind === kind);
  return Object.fromEntries(ofKind.map(({ chinese, english }) => [chinese, english]));
}

/** @returns {Correction[]} */
function stored() {
  const verdicts = read(VERDICTS);
  return KINDS.flatMap((kind) =>
    [...read(STORES[kind])].map(([chinese, english]) => {
      const correction = { kind, chinese, english };
      return { ...correction, ...verdicts.get(nameOf(correction)) };
    }),
  );
}

/** @param {Correction[]} corrections */
function store(corrections) {
  const verdicts = corrections.map((each) => [
    nameOf(each),
    { key: each.key, refusal: each.refusal },
  ]);
  try {
    localStorage.setItem(VERDICTS, JSON.stringify(Object.fromEntries(verdicts)));
    for (const kind of KINDS) {
      localStorage.setItem(STORES[kind], JSON.stringify(pairs(corrections, kind)));
    }
  } catch {
    throw new Failure("This browser's storage is full or switched off.");
  }
}

/** All of them, the newest last. Those that are not used have a `refusal`. */
export function list() {
  const corrections = stored();
  const newest = new Map(corrections.map((each) => [topicOf(each), each]));
  return corrections.map((each) =>
    newest.get(topicOf(each)) === each ? each : { ...each, refusal: REPLACED },
  );
}

/**
 * The fields that apply them to a request.
 * @param {Correction[]} corrections
 */
export function fields(corrections = list()) {
  const used = corrections.filter((each) => !each.refusal);
  return { glossary: pairs(used, "term"), memory: pairs(used, "sentence") };
}

/**
 * Whether two are corrections of the same Chinese, in any spelling.
 * @param {Correction} one
 * @param {Correction} other
 */
export function areRivals(one, other) {
  const sameSpelling = one.kind === other.kind && one.chinese === other.chinese;
  return sameSpelling || topicOf(one) === topicOf(other);
}

/**
 * Takes some out and puts others in. Returns the way to undo that.
 * @param {(correction: Correction) => boolean} goes
 * @param {Correction[]} added
 * @returns {() => unknown}
 */
export function replace(goes, added = []) {
  const before = stored();
  const gone = before.filter(goes);
  if (gone.length || added.length) store([...before.filter((each) => !goes(each)), ...added]);
  const names = added.map(nameOf);
  return () => replace((each) => names.includes(nameOf(each)), gone);
}

/**
 * The correction as the service reads it, with its key. Fails if the service would refuse it.
 * @param {Correction} correction
 * @param {AbortSignal} [signal]
 * @returns {Promise<Correction>}
 */
export function checked({ kind, chinese, english }, signal) {
  return post("corrections/check", { kind, chinese, english }, signal);
}

/**
 * Has the service judge those that it has not seen, so that a bad one spoils no translation.
 * @param {AbortSignal} signal
 */
export async function vet(signal) {
  /** @type {Map<string, Partial<Correction>>} */
  const verdicts = new Map();
  for (const correction of stored().filter((each) => !each.key && !each.refusal)) {
    try {
      verdicts.set(nameOf(correction), { key: (await checked(correction, signal)).key });
    } catch (error) {
      signal.throwIfAborted();
      const { status, message } = asFailure(error);
      if (status !== 400) throw error;
      verdicts.set(nameOf(correction), { refusal: message });
    }
  }
  if (verdicts.size) store(stored().map((each) => ({ ...each, ...verdicts.get(nameOf(each)) })));
}
