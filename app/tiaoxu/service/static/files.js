// Translates a file that is chosen, or dropped on the page.

import { Failure, upload } from "./api.js";
import { byId, el, fill, hint } from "./dom.js";
import { fields, vet } from "./own-corrections.js";
import { chosenSystems } from "./systems.js";
import { Task } from "./tasks.js";

const input = byId("file", HTMLInputElement);
const state = byId("file-state");
const translating = new Task(state);
/** @type {string[]} */
let suffixes = [];

/** @param {string[]} supported */
export function offerFormats(supported) {
  suffixes = supported;
  input.accept = supported.join();
}

/**
 * @param {File} file
 * @param {AbortSignal} signal
 */
async function translateFile(file, signal) {
  if (suffixes.length && !suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix))) {
    throw new Failure(
      `${file.name} is not a kind of file that can be translated. These are: ` +
        `${suffixes.join(", ")}.`,
    );
  }
  fill(state, hint([`Translating ${file.name} `, el("progress", { "aria-label": "Working" })]));
  await vet(signal);
  const asked = { ...chosenSystems()[0]?.options, ...fields() };
  const { translatedFileUrl } = await upload("translate_file", file, asked, signal);
  // The service may not know the address that a proxy gives it, but the page does.
  const href = `download_file/${translatedFileUrl.split("/").at(-1)}`;
  const link = el("a", { href, download: "" }, "Download it again");
  fill(state, hint([`${file.name} is translated. `, link]));
  link.click();
}

/** @param {FileList | null | undefined} files */
function take(files) {
  const file = files?.[0];
  if (file) translating.run((signal) => translateFile(file, signal));
}

byId("choose-file").addEventListener("click", () => input.click());
input.addEventListener("change", () => {
  take(input.files);
  input.value = ""; // so that the same file can be chosen again
});
for (const name of /** @type {const} */ (["dragover", "drop"])) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") take(event.dataTransfer.files);
  });
}
