// One rule opened: what it is, what it scores, and other ways to translate its phrase.

import { call } from "./api.js";
import { correct, glossary } from "./corrections.js";
import { button, el, problem, signed, table, textForm } from "./dom.js";

function features(node, sentence) {
  const rows = Object.entries(node.features).map(([name, value]) => ({
    name: name.replaceAll("_", " "),
    cells: [value.toFixed(2), signed(value * sentence.features[name].weight)],
  }));
  return table("Feature, value, score", rows);
}

function chart({ model, chosen, probabilities }) {
  const rows = Object.entries(probabilities)
    .sort((a, b) => b[1] - a[1])
    .map(([name, value]) => ({
      name,
      chosen: name === chosen,
      cells: [el("progress", { value, "aria-label": name }), `${(100 * value).toFixed(1)}%`],
    }));
  return table(`Order (${model})`, rows);
}

function phraseOf(node, { source, tokens }) {
  const [start, end] = [tokens[node.span[0]].start, tokens[node.span[1] - 1].end];
  return [...source].slice(start - tokens[0].start, end - tokens[0].start).join("");
}

function correcting(phrase, system) {
  const choices = el("div", { class: "row choices", role: "group", "aria-label": "Other translations" });
  const others = Object.fromEntries(Object.entries(glossary()).filter(([term]) => term !== phrase));
  call("translate", { q: phrase, ...system, glossary: others, phrase: true, alternatives: 6 }).then(
    ({ translatedText, alternatives }) =>
      choices.append(...[translatedText, ...alternatives].map((text) => button(text, () => correct(phrase, text)))),
    (error) => choices.append(problem(error)),
  );
  return [
    el("h3", { class: "heading" }, "Always translate ", el("span", { lang: "zh" }, phrase), " as"),
    choices,
    textForm("Your own", "Use it", (text) => correct(phrase, text)),
  ];
}

export function detailOf(node, sentence, system) {
  const { fragment, source, target, origin } = node.rule;
  const order = node.reordering;
  const legend = order?.sourcePattern.includes("F") && !fragment && "X is a variable, and E a run of English words.";
  return [
    el("h3", { class: "heading" }, `Rule (${origin})`),
    el("p", { class: "rule" }, `${fragment ?? source} → ${target}`),
    ...correcting(phraseOf(node, sentence), system),
    el(
      "div",
      { class: "tables" },
      order && el("div", { class: "chart" }, chart(order), el("p", { class: "hint" }, legend)),
      features(node, sentence),
    ),
  ];
}
