// Draws a sentence from top to bottom, so that any length fits a narrow panel at full size.
// The Chinese is on the left, in a box for each rule. Lines lead to the English on the right.

/** @import { RuleNode, Sentence } from "./types.js" */
import { isGlue, nodesOf, ownRuns, placesIn, swapOf } from "./derivation.js";
import { el } from "./dom.js";
import { tokenElements, wordElements } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * The outermost rules. They come in the same order in both languages.
 * @param {RuleNode} node
 * @returns {RuleNode[]}
 */
function outermost(node) {
  const onlyJoins = isGlue(node) && node.rule.source === node.rule.target && node.children.length;
  return onlyJoins ? node.children.flatMap(outermost) : [node];
}

/**
 * @param {RuleNode} node
 * @returns {number}
 */
const depthOf = (node) => Number(!isGlue(node)) + Math.max(0, ...node.children.map(depthOf));

/**
 * @param {DOMRect} frame
 * @param {HTMLElement} token
 * @param {HTMLElement} word
 * @param {number} bend Where the boxes end and the line may turn.
 */
function curve(frame, token, word, bend) {
  const from = token.getBoundingClientRect();
  const to = word.getBoundingClientRect();
  const start = from.top + from.height / 2 - frame.top;
  const end = to.top + to.height / 2 - frame.top;
  const right = to.left - frame.left;
  const middle = (bend + right) / 2;
  const turn = `C${middle} ${start} ${middle} ${end} ${right} ${end}`;
  return `M${from.right - frame.left} ${start}H${bend}${turn}`;
}

/** @param {Sentence} sentence */
export function drawing(sentence) {
  const nodes = nodesOf(sentence.derivation);
  const tokens = tokenElements(sentence);
  const words = wordElements(sentence);

  /** @type {(node: RuleNode) => HTMLElement} */
  const box = (node) => {
    const content = ownRuns(node, "span").flatMap((run, place) => [
      ...placesIn(run).map((token) => tokens[token]),
      node.children[place] && box(node.children[place]),
    ]);
    if (isGlue(node)) return el("div", { class: "stack" }, content);
    const kind = swapOf(sentence, node) ? "stack node moved" : "stack node";
    return el("div", { class: kind, "data-node": nodes.indexOf(node) }, content);
  };

  const sides = outermost(sentence.derivation).flatMap((node) => {
    const written = words.slice(...node.targetSpan).filter((word) => word.textContent);
    const left = el("div", { lang: "zh" }, box(node));
    left.style.setProperty("--depth", `${depthOf(node) || 1}`);
    return [left, el("div", { class: "stack", lang: "en" }, written)];
  });

  const lines = document.createElementNS(SVG, "svg");
  lines.ariaHidden = "true";
  const element = el("div", { class: "drawing" }, sides, lines);
  const links = sentence.alignment
    .filter(([, word]) => words[word].textContent)
    .map(([token, word]) => {
      const path = lines.appendChild(document.createElementNS(SVG, "path"));
      path.dataset.link = `${word}`;
      return { path, token: tokens[token], word: words[word] };
    });

  // The browser lays the words out, and the lines follow.
  new ResizeObserver(() => {
    const frame = element.getBoundingClientRect();
    const bend = sides[0].getBoundingClientRect().right - frame.left;
    const curves = links.map(({ token, word }) => curve(frame, token, word, bend));
    for (const [place, { path }] of links.entries()) path.setAttribute("d", curves[place]);
  }).observe(element);
  return element;
}
