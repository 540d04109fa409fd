// The box for the Chinese text.

import { byId } from "./dom.js";
import { keep, kept } from "./session.js";

const EXAMPLES = [
  "总统昨天在伦敦会见了学生。",
  "请在 30 秒内重新启动 {device}。",
  "我喜欢北京的秋天。",
];
const box = byId("text", HTMLTextAreaElement);
let examplesAdded = 0;

/** Without what an input method is still composing. */
export const sourceText = () => kept("text");

function addExample() {
  const gap = box.value && !box.value.endsWith("\n") ? "\n" : "";
  box.value += gap + EXAMPLES[examplesAdded++ % EXAMPLES.length];
  box.scrollTop = box.scrollHeight;
}

/** @param {() => unknown} listener */
export function onText(listener) {
  const changed = () => {
    keep("text", box.value);
    listener();
  };
  box.addEventListener("input", (event) => {
    if (!event.isComposing) changed();
  });
  box.addEventListener("compositionend", changed);
  byId("example").addEventListener("click", () => {
    addExample();
    changed();
  });
}

// On a slow connection, the user may have started to type already.
box.value = sourceText() + box.value;
keep("text", box.value);
