// Pointing at words and choosing them, by mouse, touch or keyboard.
// A view is an element that shows a sentence's words: a side of a row, or the drawing.

/** @import { Row } from "./row.js" */
/** @import { Sentence, Spot } from "./types.js" */
import {
  carried,
  nodesOf,
  spotOfRule,
  spotOfStretches,
  spotOfTokens,
  spotOfWord,
} from "./derivation.js";
import { all, focusOn, plainKey } from "./dom.js";

/**
 * @typedef {object} View
 * @property {Row} row
 * @property {number} column The place of its translation among those that are compared.
 * @property {Sentence} sentence
 *
 * @typedef {View & {spot: Spot}} Choice
 *
 * @typedef {object} Occasion How a choice was made.
 * @property {HTMLElement} [origin] What was clicked, tapped or pressed.
 * @property {boolean} [byKeyboard]
 * @property {string} [term] The Chinese that was selected, which need not be whole tokens.
 */

const WORDS = "[data-token], [data-word]";
const POINTABLE = `${WORDS}, [data-node]`;
/** @type {WeakMap<Element, View>} */
const views = new WeakMap();
/** @type {(choice: Choice, occasion: Occasion) => void} */
let onChoice = () => {};

/** @param {typeof onChoice} listener */
export function whenChosen(listener) {
  onChoice = listener;
}

/**
 * Makes an element a view. It is one stop for Tab, and the arrow keys move inside it.
 * @param {HTMLElement} element
 * @param {View} view
 */
export function makeView(element, view) {
  views.set(element, view);
  element.classList.add("view");
  const words = all(element, WORDS);
  for (const word of words) word.role = "button";
  words[0]?.setAttribute("tabindex", "0");
  return element;
}

/** @param {HTMLElement} word It becomes its view's stop for Tab. */
function makeStop(word) {
  const others = all(word.closest(".view") ?? word, "[tabindex]").filter((each) => each !== word);
  for (const other of others) other.removeAttribute("tabindex");
  word.tabIndex = 0;
}

/**
 * @param {Sentence} sentence
 * @param {DOMStringMap} data
 */
function spotOf(sentence, { token, word, node }) {
  if (token) return spotOfTokens(sentence, [Number(token)]);
  if (word) return spotOfWord(sentence, Number(word));
  return spotOfRule(nodesOf(sentence.derivation)[Number(node)]);
}

/**
 * @param {EventTarget | null} target
 * @returns {{origin: HTMLElement, choice: Choice} | undefined}
 */
function pointedAt(target) {
  const origin = target instanceof Element && target.closest(POINTABLE);
  if (!(origin instanceof HTMLElement)) return undefined;
  const view = views.get(origin.closest(".view") ?? origin);
  return view && { origin, choice: { ...view, spot: spotOf(view.sentence, origin.dataset) } };
}

/**
 * Gives a class to the words of a choice in every view of its row, and takes it from all else.
 * @param {"lit" | "chosen"} mark
 * @param {Choice} [choice]
 */
export function light(mark, choice) {
  for (const element of document.querySelectorAll(`.${mark}`)) element.classList.remove(mark);
  if (!choice) return;
  for (const element of all(document, ".view")) {
    const view = views.get(element);
    if (view?.row !== choice.row) continue;
    const { node, tokens, words } = carried(choice.spot, choice.sentence, view.sentence);
    const selectors = [
      `[data-node="${nodesOf(view.sentence.derivation).indexOf(node)}"]`,
      ...tokens.map((token) => `[data-token="${token}"]`),
      ...words.map((word) => `[data-word="${word}"], [data-link="${word}"]`),
    ];
    for (const each of element.querySelectorAll(selectors.join())) each.classList.add(mark);
  }
}

/** Chooses the Chinese that is selected in a row, if some is. */
function chooseSelection() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return false;
  const range = selection.getRangeAt(0);
  const common = range.commonAncestorContainer;
  const side = (common instanceof Element ? common : common.parentElement)?.closest(".chinese");
  const view = side && views.get(side);
  const term = range.toString().trim();
  if (!view || !term) return false;
  const before = range.cloneRange();
  before.setStart(side, 0);
  const end = [...before.toString()].length;
  const spot = spotOfStretches(view.sentence, [{ start: end - [...range.toString()].length, end }]);
  onChoice({ ...view, spot }, { origin: all(side, WORDS)[spot.tokens[0]], term });
  return true;
}

/**
 * The same side of the row above or below.
 * @param {HTMLElement} view
 * @param {"previousElementSibling" | "nextElementSibling"} direction
 */
function neighbour(view, direction) {
  const row = view.closest(".row");
  const other = row?.[direction];
  const side = other && all(other, ".view")[all(row, ".view").indexOf(view)];
  return side ? all(side, WORDS)[0] : undefined;
}

/**
 * @param {HTMLElement} word
 * @param {string} key
 */
function destination(word, key) {
  const view = /** @type {HTMLElement} */ (word.closest(".view"));
  const words = all(view, WORDS);
  const before = words[words.indexOf(word) - 1] ?? word;
  const after = words[words.indexOf(word) + 1] ?? word;
  if (key === "ArrowLeft") return before;
  if (key === "ArrowRight") return after;
  const inRow = Boolean(view.closest(".row"));
  if (key === "ArrowUp") return inRow ? neighbour(view, "previousElementSibling") : before;
  if (key === "ArrowDown") return inRow ? neighbour(view, "nextElementSibling") : after;
  return undefined;
}

document.addEventListener("keydown", (event) => {
  const found = pointedAt(event.target);
  if (!found) return;
  const key = plainKey(event);
  const next = destination(found.origin, key);
  if (next) focusOn(next);
  else if (key === "Enter" || key === " ") {
    onChoice(found.choice, { origin: found.origin, byKeyboard: true });
  } else return;
  event.preventDefault();
});

document.addEventListener("focusin", ({ target }) => {
  const found = pointedAt(target);
  light("lit", found?.origin.matches(":focus-visible") ? found.choice : undefined);
  if (found) makeStop(found.origin);
});

// Chromium starts no selection in a word that has a tabindex, so a pressed one gives it up.
document.addEventListener("mousedown", ({ target }) => {
  const word = pointedAt(target)?.origin;
  if (!word?.hasAttribute("tabindex")) return;
  word.removeAttribute("tabindex");
  setTimeout(() => makeStop(word));
});

document.addEventListener("pointerover", ({ target, pointerType }) => {
  if (pointerType !== "touch") light("lit", pointedAt(target)?.choice);
});

document.addEventListener("click", ({ target }) => {
  const found = pointedAt(target);
  if (!found || (found.origin.closest(".chinese") && chooseSelection())) return;
  focusOn(found.origin, { preventScroll: true });
  onChoice(found.choice, { origin: found.origin });
});

// A finger's selection ends with no click.
document.addEventListener("selectionchange", chooseSelection);
