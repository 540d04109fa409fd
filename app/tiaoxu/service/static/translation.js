// Translates the text piece by piece, and makes sure that the result is what /translate gives.

/** @import { Entry, Explanation, Sentence, System } from "./types.js" */
import { post } from "./api.js";
import { fields } from "./own-corrections.js";
import { cut, roughSentences } from "./pieces.js";

/**
 * @typedef {object} Explained One piece, by each system.
 * @property {Entry[]} entries
 * @property {string[]} texts
 * @property {boolean} stale
 *
 * @typedef {object} Request
 * @property {System[]} systems
 * @property {AbortSignal} signal
 * @property {(entries: Entry[]) => void} show Called whenever there is more to show.
 * @property {string} [urgent] The pieces that hold this text go first.
 */

/** @type {Map<string, Explained>} So that typing costs only the pieces that it changes. */
let known = new Map();

/** What is known stays on the screen until its replacement arrives. */
export function markStale() {
  for (const explained of known.values()) explained.stale = true;
}

/**
 * With offsets into the sentence's own source, wherever it stands in the text.
 * @param {Sentence} sentence
 * @returns {Sentence}
 */
function standingAlone(sentence) {
  const first = sentence.tokens[0].start;
  /** @type {<Item extends {start: number, end: number}>(item: Item) => Item} */
  const moved = (item) => ({ ...item, start: item.start - first, end: item.end - first });
  return { ...sentence, tokens: sentence.tokens.map(moved), checks: sentence.checks.map(moved) };
}

/**
 * @param {string} path
 * @param {string} q
 * @param {Request} request
 * @returns {Promise<Explanation[]>}
 */
function askEach(path, q, { systems, signal }) {
  const asked = { q, ...fields() };
  return Promise.all(systems.map(({ options }) => post(path, { ...asked, ...options }, signal)));
}

/**
 * @param {string} piece
 * @param {Request} request
 * @returns {Promise<Explained>}
 */
async function explain(piece, request) {
  const replies = await askEach("explain", piece, request);
  const entries = replies[0].sentences.map(({ source }, place) => {
    const versions = request.systems.flatMap((system, column) => {
      const sentence = replies[column].sentences[place];
      return sentence ? [{ system, sentence: standingAlone(sentence) }] : [];
    });
    return { source, versions, pending: false };
  });
  return { entries, texts: replies.map((reply) => reply.translatedText), stale: false };
}

/**
 * @param {string} piece
 * @returns {Entry[]}
 */
function entriesOf(piece) {
  const explained = known.get(piece);
  if (explained) return explained.entries.map((each) => ({ ...each, pending: explained.stale }));
  const sources = roughSentences(piece).map((sentence) => sentence.trim());
  return sources.filter(Boolean).map((source) => ({ source, versions: [], pending: true }));
}

/**
 * Returns each system's English.
 * @param {string[]} pieces
 * @param {Request} request
 */
async function explainAll(pieces, request) {
  const { systems, show, urgent } = request;
  const first = pieces.filter((piece) => urgent && piece.includes(urgent));
  for (const piece of [...first, ...pieces]) {
    if (known.get(piece)?.stale === false) continue;
    show(pieces.flatMap(entriesOf));
    known.set(piece, await explain(piece, request));
  }
  show(pieces.flatMap(entriesOf));
  return systems.map((_, column) =>
    pieces.map((piece) => known.get(piece)?.texts[column]).join(""),
  );
}

/** @param {string[]} texts */
const withoutSpaces = (texts) => texts.join("").replace(/\s/g, "");

/**
 * Returns each system's English for the whole text.
 * @param {string} text
 * @param {Request} request
 */
export async function translate(text, request) {
  const pieces = cut(text);
  const needed = new Set([text, ...pieces]);
  known = new Map([...known].filter(([piece]) => needed.has(piece)));
  const joined = await explainAll(pieces, request);
  if (!text.trim()) return [];

  const whole = (await askEach("translate", text, request)).map((reply) => reply.translatedText);
  if (withoutSpaces(whole) === withoutSpaces(joined)) return whole;

  // A cut changed something, or a colleague has made a correction since a piece was translated.
  const explained = await explain(text, request);
  markStale();
  known.set(text, explained);
  request.show(explained.entries);
  return explained.texts;
}
