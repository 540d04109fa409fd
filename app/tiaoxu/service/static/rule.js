// One rule, put in words.

/** @import { RuleNode, Sentence, Version } from "./types.js" */
import { chineseOf, englishOf, isGlue, ownRuns, parentOf, swapOf } from "./derivation.js";
import { button, chinese, el, hint } from "./dom.js";
import { orders, shortened, tinted } from "./orders.js";
import { withPlainClasses } from "./wording.js";

/** @type {Record<string, string>} */
const ORIGINS = {
  table: "This rule was learnt from the training text.",
  glossary: "This comes from a correction or the glossary.",
  memory: "This comes from a correction or a translation memory.",
  protected: "Names in other scripts, placeholders and symbols are copied.",
  number: "Numbers, dates and amounts are worked out from their value.",
  unknown: "The model has no rule for this word, so this is a guess.",
  check: "Every rule for this word changed the meaning, so its plain English is used.",
  network: "The translation network proposed this rule for this sentence.",
};

/**
 * What a rule does with its own words.
 * @param {Sentence} sentence
 * @param {RuleNode} node
 */
function wording(sentence, node) {
  const source = ownRuns(node, "span").map((run) => chineseOf(sentence, run));
  const target = ownRuns(node, "targetSpan").map((run) => englishOf(sentence, run));
  const [from, to] = [source, target].map((runs) => runs.filter(Boolean).join(" … "));
  if (from && to) return ["Translates ", chinese(from), ` as “${to}”`];
  if (from) return ["Leaves out ", chinese(from)];
  return [to ? `Adds “${to}”` : "Joins its parts"];
}

/**
 * What it does with the order.
 * @param {Sentence} sentence
 * @param {RuleNode} node
 */
function ordering(sentence, node) {
  if (!node.children.length) return "";
  const swap = swapOf(sentence, node)?.map((span) => shortened(englishOf(sentence, span)));
  return swap ? `, and puts “${swap[0]}” before “${swap[1]}”` : ", and keeps the order";
}

/**
 * The rule as the model has it, with its parts in their colours.
 * @param {string} side
 */
function notation(side) {
  return withPlainClasses(side)
    .split(" ")
    .flatMap((symbol) => {
      const [, part] = /^X(\d+)$/.exec(symbol) ?? [];
      return [part ? tinted(Number(part) - 1, symbol) : symbol, " "];
    });
}

/**
 * @param {Version} version
 * @param {RuleNode} node
 * @param {(node: RuleNode) => void} open Turns to another rule.
 */
export function ruleView(version, node, open) {
  const { sentence } = version;
  const { source, target, origin } = node.rule;
  const parent = parentOf(sentence, node);
  const parts = node.children.map((child, place) => {
    const label = [tinted(place, `X${place + 1}`), " ", chinese(chineseOf(sentence, child.span))];
    return button(label, () => open(child));
  });
  return [
    el(
      "div",
      { class: "line spread" },
      el("h2", {}, isGlue(node) ? "Several rules" : "The rule"),
      parent && button("The rule around it", () => open(parent), { class: "quiet" }),
    ),
    el("p", { class: "in-words" }, wording(sentence, node), ordering(sentence, node), "."),
    ...orders(version, node),
    parts.length > 0 && el("h2", {}, "The rule's parts"),
    parts.length > 0 && el("p", { class: "notation" }, notation(source), "→ ", notation(target)),
    parts.length > 0 && el("div", { class: "choices parts" }, parts),
    hint(ORIGINS[origin]),
  ];
}
