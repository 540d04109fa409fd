// One sentence: its Chinese, and beside it each system's English.

/** @import { Entry, Sentence, Version } from "./types.js" */
import { button, el, fill, plainKey, refill } from "./dom.js";
import { draftOf, editor } from "./editor.js";
import { makeView } from "./pointing.js";
import { percent } from "./wording.js";
import { chineseLine, englishLine } from "./words.js";

const DOUBTFUL_SENTENCE = 0.5;

/** @param {Sentence} sentence */
function needsReview({ checks, confidence }) {
  return checks.length > 0 || confidence < DOUBTFUL_SENTENCE;
}

/** @param {Sentence} sentence */
function verdict({ tokens, confidence }) {
  if (tokens[0].kind === "memory") return "Remembered";
  if (tokens[0].kind === "verbatim") return "Copied";
  return `${percent(confidence)} sure`;
}

/** One system's English. */
class Cell {
  #english = el("p", { class: "english", lang: "en" });
  #checks = el("div");
  #verdict = el("span", { class: "verdict" });
  #system = el("span", { class: "system" });
  #edit = button("Edit", () => this.edit()?.focus(), { class: "quiet" });
  #footer = el("div", { class: "footer" }, this.#system, this.#verdict, this.#edit);
  element = el("div", { class: "cell" }, this.#english, this.#checks, this.#footer);
  /** @type {Sentence | undefined} */
  #sentence;

  constructor() {
    this.#english.addEventListener("dblclick", () => this.#edit.click());
    this.#english.addEventListener("keydown", (event) => {
      if (plainKey(event) === "F2") this.#edit.click();
    });
  }

  /**
   * @param {Row} row
   * @param {number} column
   */
  show(row, column) {
    const { sentence, system } = row.versions[column];
    this.#sentence = sentence;
    refill(this.#english, englishLine(sentence));
    makeView(this.#english, { row, column, sentence });
    const notes = sentence.checks.map(({ message }) => `Check the meaning. ${message}`);
    fill(
      this.#checks,
      notes.map((note) => el("p", { class: "problem", role: "note" }, note)),
    );
    this.#system.textContent = system.name;
    this.#verdict.textContent = verdict(sentence);
    this.#verdict.classList.toggle("low", needsReview(sentence));
    this.#edit.hidden = sentence.tokens[0].kind === "verbatim";
  }

  /** Opens the editor, and returns its text box. */
  edit() {
    if (!this.#sentence || this.#edit.hidden || this.#english.hidden) return undefined;
    const { form, box } = editor(this.#sentence.source, this.#sentence.translation, {
      close: () => {
        const hadFocus = form.contains(document.activeElement);
        form.remove();
        this.#english.hidden = this.#footer.hidden = false;
        if (hadFocus) this.#edit.focus({ preventScroll: true });
      },
      reopen: () => this.#edit.click(),
    });
    this.#english.hidden = this.#footer.hidden = true;
    this.element.prepend(form);
    return box;
  }
}

export class Row {
  /** @type {Version[]} */
  versions = [];
  /** The last that arrived, which spares comparing them again. */
  #latest = this.versions;
  /** @type {Cell[]} */
  #cells = [];
  #chinese = el("p", { class: "chinese", lang: "zh" });
  element = el("li", { class: "row columns" }, this.#chinese);

  /** @param {string} source */
  constructor(source) {
    this.#chinese.append(source);
  }

  /** The first translation that needs a review, or -1. */
  get doubtfulColumn() {
    return this.versions.findIndex(({ sentence }) => needsReview(sentence));
  }

  /**
   * Touches only what has changed, so that the focus, a selection and an open editor stay.
   * @param {Entry} entry
   */
  show({ source, versions, pending }) {
    this.element.classList.toggle("pending", pending);
    if (!versions.length || versions === this.#latest) return;
    this.#latest = versions;
    if (JSON.stringify(versions) === JSON.stringify(this.versions)) return;

    const isNew = !this.versions.length;
    this.versions = versions;
    const { sentence } = versions[0];
    refill(this.#chinese, chineseLine(sentence));
    makeView(this.#chinese, { row: this, column: 0, sentence });
    for (const cell of this.#cells.splice(versions.length)) cell.element.remove();
    for (const column of versions.keys()) {
      const cell = (this.#cells[column] ??= new Cell());
      if (!cell.element.parentNode) this.element.append(cell.element);
      cell.show(this, column);
    }
    if (isNew && draftOf(source)) this.#cells[0].edit();
  }
}
