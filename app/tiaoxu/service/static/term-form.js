// The form that gives a Chinese term the user's own English.

import { el, fill } from "./dom.js";
import { trySaving } from "./saving.js";
import { keep, kept } from "./session.js";

/**
 * @param {string} label
 * @param {string} lang
 */
function field(label, lang) {
  return el("input", { lang, "aria-label": label, placeholder: label, required: "" });
}

export class TermForm {
  chinese = field("Chinese term", "zh");
  #english = field("Its English", "en");
  #state = el("div");
  #name;
  #draft = ""; // the name under which the English was last kept
  element = el(
    "form",
    { class: "term-form", autocomplete: "off" },
    el("div", {}, this.chinese, this.#english, el("button", { class: "primary" }, "Save")),
    this.#state,
  );

  /** @param {string} name Under which the tab keeps what is typed. */
  constructor(name) {
    this.#name = `term ${name}`;
    this.offer(kept(this.#name));
    this.element.addEventListener("input", () => {
      keep(this.#draft, ""); // the English goes along when its Chinese is retyped
      this.#keep();
    });
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      this.save(this.#english.value);
    });
  }

  get term() {
    return this.chinese.value.trim();
  }

  /**
   * Turns to another term. English that was typed for this one comes back with it.
   * @param {string} term
   */
  offer(term) {
    this.chinese.value = term;
    this.#english.value = kept(`${this.#name} ${this.term}`);
    fill(this.#state);
    this.#keep();
  }

  /** @param {string} english */
  async save(english) {
    const { term } = this;
    const saved = await trySaving({ kind: "term", chinese: term, english }, this.#state);
    if (saved && this.term === term && this.#english.value === english) {
      this.#english.value = "";
      this.#keep();
    }
  }

  #keep() {
    keep(this.#name, this.chinese.value);
    this.#draft = `${this.#name} ${this.term}`;
    keep(this.#draft, this.#english.value);
  }
}
