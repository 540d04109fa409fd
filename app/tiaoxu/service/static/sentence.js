// One explained sentence: both sides word by word, the drawing, and what opens from them.

import { call } from "./api.js";
import { glossary } from "./corrections.js";
import { detailOf } from "./detail.js";
import { button, download, el, problem, signed, table, textForm } from "./dom.js";

// Parent first, as the drawing numbers them, so the last node that holds a word is its rule.
const flatten = (node) => [node, ...node.children.flatMap(flatten)];
const range = ([start, end]) => Array.from({ length: end - start }, (_, step) => start + step);

// It shrinks to fit a narrow screen, and scrolls only where it would become too small to read.
function svgOf(text) {
  const svg = document.adoptNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  svg.style.minWidth = `${0.4 * svg.getAttribute("width")}px`;
  return svg;
}

function english({ translation, words }) {
  const letters = [...translation];
  let done = 0;
  return words.flatMap(({ text, start, end, confidence, doubtful }, number) => {
    const gap = letters.slice(done, start).join("");
    const title = `${Math.round(100 * confidence)}% sure`;
    done = end;
    return [gap, text && el("span", { "data-word": number, role: "button", class: doubtful ? "doubtful" : "", title }, text)];
  });
}

function indented(parse) {
  if (!parse.startsWith("(")) return parse;
  let depth = 0;
  const lines = parse.replace(/\([^()]+\) ?|\(\S+ |\) ?/g, (piece) => {
    if (piece.startsWith(")")) return depth--, ")";
    const line = `\n${"  ".repeat(depth)}${piece.trim()}`;
    if (!piece.includes(")")) depth++;
    return line;
  });
  return lines.trim();
}

function whyNot(sentence, system) {
  const answer = el("div", { class: "answer", "aria-live": "polite" });
  const ask = async (text) => {
    try {
      const reply = await call("explain", { q: sentence.source, ...system, glossary: glossary(), expected: text, svg: true });
      const { message, losses, candidate } = reply.sentences[0].expected;
      const rows = Object.entries(losses ?? {}).map(([name, loss]) => ({ name: name.replaceAll("_", " "), cells: [signed(-loss)] }));
      const drawing = candidate && el("div", { class: "drawing", tabindex: 0 }, svgOf(candidate.svg));
      answer.replaceChildren(el("div", {}, el("p", {}, message), drawing, rows.length > 0 && table("Yours against ours", rows)));
    } catch (error) {
      answer.replaceChildren(problem(error));
    }
  };
  return el("details", {}, el("summary", {}, "Why not this?"), textForm("Your translation", "Ask", ask), answer);
}

// A group is one stop for Tab, and the arrow keys move inside it.
function rove(items) {
  items.forEach((item, place) => {
    item.tabIndex = place ? -1 : 0;
    item.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === " ") item.dispatchEvent(new MouseEvent("click", { bubbles: true }));
      else if (event.key === "ArrowRight") items[place + 1]?.focus();
      else if (event.key === "ArrowLeft") items[place - 1]?.focus();
      else return;
      event.preventDefault();
    });
  });
}

export function sentenceView(sentence, system) {
  const nodes = flatten(sentence.derivation);
  const owner = (side, place) => nodes.findLastIndex((node) => node[side][0] <= place && place < node[side][1]);
  const tokens = sentence.tokens.map(({ text }, number) => el("span", { "data-token": number, role: "button" }, text));
  const lines = [el("p", { class: "line", lang: "zh" }, tokens), el("p", { class: "line", lang: "en" }, english(sentence))];
  const drawing = el("div", { class: "drawing" }, svgOf(sentence.svg));
  const view = el("div", {}, lines, drawing);
  const detail = el("div", { class: "detail", "aria-live": "polite", hidden: "" });

  function pointedAt(target) {
    const { node, token, word } = target.closest("[data-node], [data-token], [data-word]")?.dataset ?? {};
    if (node) return { node: +node, token: range(nodes[node].span), word: range(nodes[node].targetSpan) };
    const linked = (side, place) => sentence.alignment.filter((link) => link[side] === +place).map((link) => link[1 - side]);
    if (token) return { node: owner("span", +token), token: [+token], word: linked(0, token) };
    return word ? { node: owner("targetSpan", +word), token: linked(1, word), word: [+word] } : null;
  }

  function light(found) {
    for (const element of view.querySelectorAll("[data-node], [data-token], [data-word]")) {
      const holds = ([kind, place]) => [found[kind]].flat().includes(+place);
      element.classList.toggle("lit", Boolean(found) && Object.entries(element.dataset).every(holds));
    }
  }

  for (const name of ["pointerover", "focusin"]) view.addEventListener(name, (event) => light(pointedAt(event.target)));
  for (const name of ["pointerleave", "focusout"]) view.addEventListener(name, () => light(null));
  view.addEventListener("click", (event) => {
    const found = pointedAt(event.target);
    if (!found) return;
    for (const box of drawing.querySelectorAll(".node")) box.classList.toggle("open", +box.dataset.node === found.node);
    detail.replaceChildren(...detailOf(nodes[found.node], sentence, system));
    detail.hidden = false;
  });
  const boxes = [...drawing.querySelectorAll(".node")];
  for (const box of boxes) box.setAttribute("role", "button");
  for (const items of [...lines.map((line) => [...line.children]), boxes]) rove(items);

  return el(
    "article",
    {},
    view,
    sentence.checks.map(({ message }) => el("p", { class: "check", role: "note" }, `Check this sentence. ${message}`)),
    el(
      "div",
      { class: "row" },
      el("span", { class: "hint" }, `Confidence ${Math.round(100 * sentence.confidence)}%. Click a word or a rule to open and correct it.`),
      button("Download SVG", () => download("derivation.svg", "image/svg+xml", `${sentence.svg}\n`)),
    ),
    detail,
    sentence.parse && el("details", { class: "parse", open: "" }, el("summary", {}, "Parse"), el("pre", { lang: "zh", tabindex: 0 }, indented(sentence.parse))),
    whyNot(sentence, system),
  );
}
