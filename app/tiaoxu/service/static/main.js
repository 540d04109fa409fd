// Reads the form, asks the service, and shows each system's answer.

import { call, useKey } from "./api.js";
import { changes, glossary } from "./corrections.js";
import { button, el } from "./dom.js";
import { sentenceView } from "./sentence.js";

const PAUSE = 250; // milliseconds after a keystroke
const SENTENCES_AT_ONCE = 10;
const BEST = "best";
const [text, system, rival, results, error, keyForm] = ["text", "system", "rival", "results", "error", "key-form"].map((id) =>
  document.getElementById(id),
);
let running, timer;

function fail({ message, status }) {
  error.textContent = message;
  error.hidden = false;
  keyForm.hidden = status !== 403;
  if (status === 403) document.getElementById("key").focus();
}

function column({ translatedText, sentences }, chosen, name) {
  const section = el("section", {}, el("h2", { class: "heading" }, `English, by ${name}`), el("p", { class: "english" }, translatedText));
  const waiting = [...sentences];
  const more = button("Explain more sentences", () => {
    more.before(...waiting.splice(0, SENTENCES_AT_ONCE).map((sentence) => sentenceView(sentence, chosen)));
    more.hidden = !waiting.length;
  });
  section.append(more);
  more.click();
  return section;
}

async function loadSystems(signal) {
  const { decoders, network } = (await call("health", null, signal)).model;
  // Each system is offered by itself, since with the network they would nearly always agree.
  for (const select of network ? [system, rival] : []) select.add(new Option("rules and the network", BEST));
  for (const [decoder, reorderings] of Object.entries(decoders)) {
    for (const reordering of reorderings) {
      const name = reorderings.length > 1 ? `${decoder}, ${reordering} reordering`.replace("none", "no") : decoder;
      for (const select of [system, rival]) select.add(new Option(name, `${decoder}/${reordering}`));
    }
  }
}

async function explain(select, signal) {
  const [decoder, reordering] = select.value.split("/");
  const chosen = select.value === BEST ? { quality: BEST } : { quality: "fast", decoder, reordering };
  const reply = await call("explain", { q: text.value, ...chosen, glossary: glossary(), svg: true }, signal);
  return column(reply, chosen, select.selectedOptions[0].text);
}

async function translate() {
  clearTimeout(timer);
  running?.abort();
  const { signal } = (running = new AbortController());
  results.ariaBusy = true;
  try {
    if (!system.length) await loadSystems(signal);
    const chosen = text.value.trim() ? [system, rival].filter((select) => select.value) : [];
    const columns = await Promise.all(chosen.map((select) => explain(select, signal)));
    const hadFocus = results.contains(document.activeElement);
    results.replaceChildren(...columns);
    if (hadFocus) results.querySelector('[tabindex="0"]')?.focus();
    error.hidden = keyForm.hidden = true;
  } catch (failure) {
    if (signal.aborted) return;
    results.replaceChildren();
    fail(failure);
  }
  results.ariaBusy = false;
}

text.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE);
});
for (const source of [system, rival, changes]) source.addEventListener("change", translate);
for (const example of document.querySelectorAll("#examples button")) {
  example.addEventListener("click", () => {
    text.value = example.textContent;
    translate();
  });
}
keyForm.addEventListener("submit", (event) => {
  event.preventDefault();
  useKey(document.getElementById("key").value.trim());
  translate();
});
translate();
