// A sentence's tokens and words as elements that can be pointed at.

/** @import { Sentence } from "./types.js" */
import { spotOfStretches } from "./derivation.js";
import { el } from "./dom.js";
import { percent } from "./wording.js";

/** @param {Sentence} sentence */
export function tokenElements(sentence) {
  const flagged = spotOfStretches(sentence, sentence.checks).tokens;
  return sentence.tokens.map(({ text }, place) => {
    const element = el("span", { "data-token": place }, text);
    element.classList.toggle("flagged", flagged.includes(place));
    return element;
  });
}

/** @param {Sentence} sentence */
export function wordElements({ words }) {
  return words.map(({ text, confidence, doubtful }, place) => {
    const element = el("span", { "data-word": place, title: `${percent(confidence)} sure` }, text);
    element.classList.toggle("doubtful", doubtful);
    return element;
  });
}

/**
 * The whole of a text, with an element in the place of each item.
 * @param {string} text
 * @param {{start: number, end: number}[]} items
 * @param {HTMLElement[]} elements
 */
function inPlace(text, items, elements) {
  const letters = [...text];
  const nodes = [];
  let done = 0;
  for (const [place, { start, end }] of items.entries()) {
    if (end <= Math.max(start, done)) continue; // it is not written
    nodes.push(letters.slice(done, start).join(""), elements[place]);
    done = end;
  }
  return [...nodes, letters.slice(done).join("")];
}

/** @param {Sentence} sentence */
export function chineseLine(sentence) {
  return inPlace(sentence.source, sentence.tokens, tokenElements(sentence));
}

/** @param {Sentence} sentence */
export function englishLine(sentence) {
  return inPlace(sentence.translation, sentence.words, wordElements(sentence));
}
