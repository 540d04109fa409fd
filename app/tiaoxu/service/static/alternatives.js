// The inspector's correction of a term, and other translations of the term and of the sentence.

/** @import { Correction, System, Version } from "./types.js" */
import { connection, post } from "./api.js";
import { byId, el, fill, hint, refill, singleClickButton } from "./dom.js";
import { fields, list } from "./own-corrections.js";
import { trySaving } from "./saving.js";
import { chosenSystems } from "./systems.js";
import { Task } from "./tasks.js";
import { TermForm } from "./term-form.js";

const OTHERS = 4;
const form = new TermForm("inspected");
const terms = byId("other-terms");
const sentences = byId("other-sentences");
const disclosure = byId("others", HTMLDetailsElement);
const loadingTerms = new Task(terms);
const loadingSentences = new Task(sentences);
/** @type {Version | undefined} */
let subject;

/**
 * What the service would write if the user had not corrected this very text.
 * @param {Correction["kind"]} kind
 * @param {string} q
 * @param {System} system
 * @param {AbortSignal} signal
 * @returns {Promise<string[]>}
 */
async function translations(kind, q, { options }, signal) {
  const corrections = fields(list().filter((each) => each.chinese !== q));
  const asked = { q, ...options, ...corrections, phrase: kind === "term", alternatives: OTHERS };
  const { translatedText, alternatives } = await post("translate", asked, signal);
  return [translatedText, ...alternatives].filter(Boolean);
}

function showTerms() {
  const system = subject?.system ?? chosenSystems()[0];
  const { term } = form;
  fill(terms);
  loadingTerms.run(async (signal) => {
    if (!term || !system) return;
    const found = await translations("term", term, system, signal);
    const choices = found.map((english) => singleClickButton(english, () => form.save(english)));
    fill(terms, el("span", { class: "hint" }, "Or pick"), choices);
  });
}

function showSentences() {
  loadingSentences.run(async (signal) => {
    if (!subject || !disclosure.open) return;
    const { source, translation } = subject.sentence;
    const found = await translations("sentence", source, subject.system, signal);
    const state = el("div");
    const choices = found
      .filter((english) => english !== translation)
      .map((english) =>
        singleClickButton(english, () =>
          trySaving({ kind: "sentence", chinese: source, english }, state),
        ),
      );
    const advice = choices.length ? "Pick one to save it as a correction." : "There are none.";
    refill(sentences, hint(advice), choices, state);
  });
}

/** @param {string} term */
export function offerTerm(term) {
  if (term !== form.term) form.offer(term);
  showTerms();
}

/** @param {Version} version */
export function offerSentence(version) {
  if (version.sentence.source !== subject?.sentence.source) fill(sentences);
  subject = version;
  showSentences();
}

byId("correcting").append(form.element);
form.chinese.addEventListener("input", (event) => {
  if (!event.isComposing) showTerms();
});
form.chinese.addEventListener("compositionend", showTerms);
disclosure.addEventListener("toggle", showSentences);
connection.addEventListener("back", () => {
  showTerms();
  showSentences();
});
