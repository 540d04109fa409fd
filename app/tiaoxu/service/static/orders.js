// The orders that a rule could have had, written out with the sentence's own words.

/** @import { Reordering, RuleNode, Sentence, Version } from "./types.js" */
import { englishOf, isGlue, ownRuns } from "./derivation.js";
import { el, hint } from "./dom.js";
import { percent } from "./wording.js";

const ORDERS_SHOWN = 3;
const LONGEST_PART = 5; // words
const PART_COLOURS = 3;
/** @type {Record<string, string>} */
const BLOCK_ORDERS = { straight: "X1X2", inverted: "X2X1" };

/**
 * Something in the colour of one of a rule's parts.
 * @param {number} place
 * @param {string} text
 */
export function tinted(place, text) {
  return el("span", { class: `part part-${place % PART_COLOURS}` }, text);
}

/** @param {string} english */
export function shortened(english) {
  const words = english.split(" ");
  if (words.length <= LONGEST_PART) return english;
  return [...words.slice(0, 2), "…", ...words.slice(-2)].join(" ");
}

/**
 * What stands before, between and after the parts of an order such as EX2X1.
 * @param {string[]} runs The rule's own English in those places.
 * @param {boolean[]} wanted Whether the order has words there.
 */
function wordsAround(runs, wanted) {
  const own = runs.filter(Boolean);
  const places = wanted.filter(Boolean).length;
  // With too few runs for the order, each stays where it is, and the gaps are marked.
  const spare = places === 1 ? [own.join(" ")] : own;
  return wanted.map((hasWords, place) => {
    if (!hasWords) return "";
    const words = places > own.length ? runs[place] : spare.shift();
    return words || el("i", {}, "(other words)");
  });
}

/**
 * @param {Sentence} sentence
 * @param {RuleNode} node
 * @param {string} order In the service's notation: X is a part, and E a run of words.
 */
function writtenOut(sentence, node, order) {
  const pattern = BLOCK_ORDERS[order] ?? order;
  const parts = [...pattern.matchAll(/X(\d*)/g)].map(([, number]) => Number(number || 1) - 1);
  const runs = ownRuns(node, "targetSpan").map((run) => englishOf(sentence, run));
  const around = wordsAround(runs, pattern.split(/X\d*/).map(Boolean));
  const pieces = around.flatMap((words, place) => {
    const part = node.children[parts[place]];
    const english = part && shortened(englishOf(sentence, part.targetSpan));
    return [words, english && tinted(parts[place], english)];
  });
  return pieces.filter(Boolean).flatMap((piece) => [piece, " "]);
}

/**
 * @param {Sentence} sentence
 * @param {RuleNode} node
 * @param {Reordering} reordering
 */
function chart(sentence, node, { chosen, probabilities }) {
  const likeliest = Object.entries(probabilities).toSorted((a, b) => b[1] - a[1]);
  const items = likeliest.map(([order, value]) =>
    el(
      "li",
      {},
      el("span", {}, writtenOut(sentence, node, order), order === chosen && el("b", {}, "✓ used")),
      el("progress", { value, "aria-hidden": "true" }),
      el("span", {}, value < 0.005 ? "<1%" : percent(value)),
    ),
  );
  const shown = items.filter((_, place) => place < ORDERS_SHOWN || likeliest[place][0] === chosen);
  const rest = items.filter((item) => !shown.includes(item));
  const list = (/** @type {Node[]} */ some) => el("ul", { class: "orders" }, some);
  return [
    list(shown),
    likeliest[0][0] !== chosen && hint("A less likely order won on its other scores."),
    rest.length > 0 && el("details", {}, el("summary", {}, "Less likely orders"), list(rest)),
  ];
}

/**
 * @param {Version} version
 * @param {RuleNode} node
 */
function whyNoChart({ system }, node) {
  if (isGlue(node)) return "Pieces that are only joined always keep their order.";
  if (node.rule.fragment) return "This decoder weighs orders only for two or more parts.";
  const reason =
    system.options.reordering === "none"
      ? "This decoder has no reordering model for it"
      : "The reordering model does not judge this kind of rule";
  return `${reason}, so there are no probabilities. The order is part of the rule.`;
}

/**
 * @param {Version} version
 * @param {RuleNode} node
 */
export function orders(version, node) {
  if (!node.children.length) return [];
  const heading = el("h2", {}, "How likely each order is");
  if (!node.reordering) return [heading, hint(whyNoChart(version, node))];
  return [heading, ...chart(version.sentence, node, node.reordering)];
}
