// Builds elements. Strings become text nodes, so nobody's text is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */

const FOCUSABLE = "button, summary, [data-token], [data-word]";
const DOWNLOAD_MILLISECONDS = 60_000;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children, leaving out those that are false or missing.
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
}

/**
 * Like `fill`, but if the focus was inside, it goes to the control that takes its place.
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function refill(element, ...children) {
  const place = all(element, FOCUSABLE).findIndex((each) => each === document.activeElement);
  fill(element, ...children);
  if (place < 0) return;
  const controls = all(element, FOCUSABLE);
  const heir = controls[place] ?? controls.at(-1) ?? element.closest("[tabindex]");
  // A new word's focus counts only once the caller has made it part of a view.
  if (heir instanceof HTMLElement) queueMicrotask(() => focusOn(heir, { preventScroll: true }));
}

/**
 * Also for a word, which cannot take the focus until it is given a tabindex.
 * @param {HTMLElement | undefined} element
 * @param {FocusOptions} [options]
 */
export function focusOn(element, options) {
  if (element?.matches("span")) element.tabIndex = 0;
  element?.focus(options);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function all(parent, selector) {
  return [...parent.querySelectorAll(selector)].filter((each) => each instanceof HTMLElement);
}

/**
 * An element of index.html.
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new TypeError(`The page lacks #${id}.`);
  return /** @type {Kind} */ (element);
}

/**
 * @param {Child | Child[]} label
 * @param {(event: MouseEvent) => unknown} onClick
 * @param {Record<string, string>} attributes
 */
export function button(label, onClick, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
}

/**
 * For an action whose button gives way to another, which a double click must not press too.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Record<string, string>} attributes
 */
export function singleClickButton(label, action, attributes = {}) {
  const element = button(label, (event) => event.detail > 1 || action(), attributes);
  element.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  return element;
}

/**
 * The key that was pressed, unless it belongs to a shortcut or to an input method.
 * @param {KeyboardEvent} event
 */
export function plainKey(event) {
  // Safari ends the composition first, and marks its last key only by this code.
  const composing = event.isComposing || event.keyCode === 229;
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  return composing || modified ? "" : event.key;
}

/** @param {string} text */
export const chinese = (text) => el("span", { lang: "zh" }, text);

/** @param {Child | Child[]} text */
export const hint = (text) => el("p", { class: "hint" }, text);

/**
 * @param {string} name
 * @param {BlobPart} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
}
