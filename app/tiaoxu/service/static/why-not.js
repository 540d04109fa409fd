// "Why not this?": asks why the user's own translation of a sentence was not chosen.

/** @import { Answer, Version } from "./types.js" */
import { post } from "./api.js";
import { byId, el, fill, hint, plainKey } from "./dom.js";
import { drawing } from "./drawing.js";
import { fields } from "./own-corrections.js";
import { lossScores } from "./scores.js";
import { keep, kept } from "./session.js";
import { Task } from "./tasks.js";

const form = byId("why-not", HTMLFormElement);
const box = byId("expected", HTMLTextAreaElement);
const answer = byId("answer");
const asking = new Task(answer);
/** @type {Version | undefined} */
let subject;

const draftName = () => `why not ${subject?.sentence.source}`;

/**
 * The box starts as the present translation, since the user's own is usually close to it.
 * @param {Version} version
 */
export function offerWhyNot(version) {
  subject = version;
  box.value = kept(draftName()) || version.sentence.translation;
  asking.stop();
  fill(answer);
}

/**
 * @param {Version} version
 * @param {AbortSignal} signal
 */
async function ask({ sentence, system }, signal) {
  fill(answer, hint("Working it out…"));
  const asked = { q: sentence.source, ...system.options, ...fields(), expected: box.value };
  /** @type {Answer} */
  const { message, losses, candidate } = (await post("explain", asked, signal)).sentences[0]
    .expected;
  fill(
    answer,
    el("p", {}, message),
    candidate && el("div", { class: "window", tabindex: 0 }, drawing(candidate)),
    losses && Object.keys(losses).length > 0 && lossScores(losses),
  );
}

box.addEventListener("input", () => keep(draftName(), box.value));
box.addEventListener("keydown", (event) => {
  if (plainKey(event) !== "Enter") return;
  event.preventDefault();
  form.requestSubmit();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  asking.run(async (signal) => subject && ask(subject, signal));
});
