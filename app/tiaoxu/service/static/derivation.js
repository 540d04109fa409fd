// Reads an explained sentence: its rules, its words, and what goes with what.

/** @import { RuleNode, Sentence, Span, Spot } from "./types.js" */

/** @typedef {"span" | "targetSpan"} Side The Chinese tokens, or the English words. */

/** @param {Span} span */
export const placesIn = ([start, end]) => Array.from({ length: end - start }, (_, n) => start + n);

/**
 * @param {Span} span
 * @param {number} place
 */
const holds = ([start, end], place) => start <= place && place < end;

/**
 * Glue only sets pieces side by side, so it is not shown as a rule.
 * @param {RuleNode} node
 */
export const isGlue = (node) => node.rule.origin === "glue";

/**
 * Each parent before its children. A node's place here is its number in the drawing.
 * @param {RuleNode} node
 * @returns {RuleNode[]}
 */
export const nodesOf = (node) => [node, ...node.children.flatMap(nodesOf)];

/**
 * The service counts code points, where a string counts UTF-16 units.
 * @param {string} text
 * @param {{start: number, end: number}[]} items
 */
function textOf(text, items) {
  return items.length ? [...text].slice(items[0].start, items.at(-1)?.end).join("") : "";
}

/**
 * @param {Sentence} sentence
 * @param {Span} span
 */
export const chineseOf = ({ source, tokens }, span) => textOf(source, tokens.slice(...span));

/**
 * @param {Sentence} sentence
 * @param {Span} span
 */
export const englishOf = ({ translation, words }, span) =>
  textOf(translation, words.slice(...span));

/**
 * The runs of a rule's own tokens or words: before, between and after its parts. Any may be empty.
 * @param {RuleNode} node
 * @param {Side} side
 * @returns {Span[]}
 */
export function ownRuns(node, side) {
  const parts = node.children.map((child) => child[side]).toSorted((a, b) => a[0] - b[0]);
  const starts = [node[side][0], ...parts.map(([, end]) => end)];
  return starts.map((start, n) => [start, parts[n]?.[0] ?? node[side][1]]);
}

/**
 * Two stretches of English whose order the rule turns round, as the English has them.
 * @param {Sentence} sentence
 * @param {RuleNode} node
 * @returns {[Span, Span] | undefined}
 */
export function swapOf({ alignment }, node) {
  const parts = node.children.map((child) => ({ token: child.span[0], span: child.targetSpan }));
  const ownWords = ownRuns(node, "targetSpan").flatMap((span) =>
    alignment.filter(([, word]) => holds(span, word)).map(([token]) => ({ token, span })),
  );
  for (const other of [...parts, ...ownWords]) {
    const part = parts.find(
      ({ token, span }) => (token - other.token) * (span[0] - other.span[0]) < 0,
    );
    if (part)
      return part.span[0] < other.span[0] ? [part.span, other.span] : [other.span, part.span];
  }
  return undefined;
}

/**
 * The smallest rule that holds all the places.
 * @param {Sentence} sentence
 * @param {Side} side
 * @param {number[]} places
 */
function ruleOver({ derivation }, side, places) {
  const holdsAll = (/** @type {RuleNode} */ node) => places.every((n) => holds(node[side], n));
  return nodesOf(derivation).findLast(holdsAll) ?? derivation;
}

/**
 * @param {Sentence} sentence
 * @param {RuleNode} node
 */
export function parentOf({ derivation }, node) {
  return nodesOf(derivation).findLast(
    (each) => each !== node && !isGlue(each) && nodesOf(each).includes(node),
  );
}

/**
 * @param {RuleNode} node
 * @returns {Spot}
 */
export function spotOfRule(node) {
  return { node, tokens: placesIn(node.span), words: placesIn(node.targetSpan) };
}

/**
 * What a rule has on one side, for a word on the other side that has no link.
 * @param {RuleNode} node
 * @param {Side} side
 */
function standIns(node, side) {
  const own = ownRuns(node, side).flatMap(placesIn);
  return own.length ? own : placesIn(node[side]);
}

/**
 * @param {Sentence} sentence
 * @param {number[]} tokens
 * @returns {Spot}
 */
export function spotOfTokens(sentence, tokens) {
  const node = ruleOver(sentence, "span", tokens);
  const linked = sentence.alignment.filter(([n]) => tokens.includes(n)).map(([, word]) => word);
  return { node, tokens, words: linked.length ? linked : standIns(node, "targetSpan") };
}

/**
 * @param {Sentence} sentence
 * @param {number} word
 * @returns {Spot}
 */
export function spotOfWord(sentence, word) {
  const node = ruleOver(sentence, "targetSpan", [word]);
  const linked = sentence.alignment.filter(([, n]) => n === word).map(([token]) => token);
  return { node, tokens: linked.length ? linked : standIns(node, "span"), words: [word] };
}

/**
 * The tokens that some stretches of the source touch.
 * @param {Sentence} sentence
 * @param {{start: number, end: number}[]} stretches
 */
export function spotOfStretches(sentence, stretches) {
  const places = sentence.tokens.flatMap((token, place) =>
    stretches.some(({ start, end }) => start < token.end && token.start < end) ? [place] : [],
  );
  return spotOfTokens(sentence, places);
}

/**
 * The same Chinese in another translation of the sentence, which may have other tokens.
 * @param {Spot} spot
 * @param {Sentence} from
 * @param {Sentence} to
 */
export function carried(spot, from, to) {
  const tokens = spot.tokens.map((place) => from.tokens[place]);
  return from === to ? spot : spotOfStretches(to, tokens);
}
