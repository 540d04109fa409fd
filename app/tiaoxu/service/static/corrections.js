// The visitor's own glossary. It lives in this browser and travels with each request.

import { button, download, el } from "./dom.js";

const NAME = "tiaoxu-corrections";
const section = document.getElementById("corrections");
export const changes = new EventTarget();

export const glossary = () => JSON.parse(localStorage.getItem(NAME)) ?? {};

function store(terms) {
  localStorage.setItem(NAME, JSON.stringify(terms));
  show();
  changes.dispatchEvent(new Event("change"));
}

export const correct = (chinese, english) => store({ ...glossary(), [chinese]: english });

function show() {
  const terms = Object.entries(glossary());
  const item = ([chinese, english]) => {
    const remove = button("Remove", () => store(Object.fromEntries(terms.filter(([term]) => term !== chinese))));
    remove.ariaLabel = `Remove ${chinese}`;
    return el("li", { class: "row" }, el("span", {}, el("span", { lang: "zh" }, chinese), ` → ${english}`), remove);
  };
  section.hidden = !terms.length;
  section.querySelector("ul").replaceChildren(...terms.map(item));
}

document.getElementById("download-glossary").addEventListener("click", () => {
  download("glossary.json", "application/json", JSON.stringify(glossary(), null, 2) + "\n");
});
show();
