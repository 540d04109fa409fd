// Cuts a text into pieces, so that the translation can arrive a few sentences at a time.
// The cuts are a guess at the service's own. translation.js makes sure that they changed nothing.

const SENTENCE = /[^。！？\n]*(?:[。！？]+[”’」』）)]*|\n|$)\s*/g;
const PIECE_LENGTH = 200;
const LONGEST_PIECE = 800; // after which an open bracket is taken to have no partner

/**
 * Each with the space that follows it.
 * @param {string} text
 * @returns {string[]}
 */
export const roughSentences = (text) => text.match(SENTENCE)?.filter(Boolean) ?? [];

/** @param {string} text */
function isClosed(text) {
  const count = (/** @type {RegExp} */ marks) => text.match(marks)?.length ?? 0;
  return count(/[“「『（([{《【]/g) <= count(/[”」』）)\]}》】]/g) && count(/"/g) % 2 === 0;
}

/** @param {string} text */
export function cut(text) {
  const pieces = [];
  let piece = "";
  for (const sentence of roughSentences(text)) {
    piece += sentence;
    if (piece.length >= LONGEST_PIECE || (piece.length >= PIECE_LENGTH && isClosed(piece))) {
      pieces.push(piece);
      piece = "";
    }
  }
  return piece ? [...pieces, piece] : pieces;
}
