// Builds elements. Strings become text nodes, so nobody's text is ever read as markup.

export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, onclick) => el("button", { type: "button", onclick }, label);

export function textForm(label, action, submit) {
  const input = el("input", { lang: "en", required: "" });
  const onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) submit(input.value.trim());
  };
  return el("form", { class: "row", onsubmit }, el("label", {}, label, input), el("button", {}, action));
}

export function table(caption, rows) {
  const row = ({ name, cells, chosen }) =>
    el("tr", chosen ? { class: "chosen" } : {}, el("th", { scope: "row" }, name), cells.map((cell) => el("td", {}, cell)));
  return el("table", {}, el("caption", {}, caption), el("tbody", {}, rows.map(row)));
}

export const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);

export const problem = (error) => el("p", { class: "problem", role: "alert" }, error.message);

export function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
