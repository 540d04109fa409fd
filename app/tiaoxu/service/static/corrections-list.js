// The panel's list of corrections: this browser's, and the team's.

/** @import { Correction } from "./types.js" */
import { getText } from "./api.js";
import { listShared, remove, save } from "./corrections.js";
import { byId, chinese, download, el, fill, hint, refill, singleClickButton } from "./dom.js";
import * as notice from "./notice.js";
import * as own from "./own-corrections.js";
import { asFailure, Task } from "./tasks.js";
import { TermForm } from "./term-form.js";
import { counted } from "./wording.js";

const PAGE_SIZE = 100;
const search = byId("search", HTMLInputElement);
const team = byId("team");
const teamState = byId("team-state");
const loading = new Task(teamState);
let pagesShown = 1;
let hasEditors = false;
let isEditor = false;

/** @param {() => Promise<unknown>} action */
async function attempt(action) {
  try {
    await action();
  } catch (error) {
    notice.show(`That did not work. ${asFailure(error).message}`);
  }
}

/** @param {Correction} correction */
function item(correction) {
  /** @type {(label: string, act: (correction: Correction) => Promise<void>) => Node} */
  const action = (label, act) =>
    singleClickButton(label, () => attempt(() => act(correction)), {
      class: "quiet",
      "aria-label": `${label} ${correction.chinese}`,
    });
  const isOwn = correction.id === undefined;
  const refusal = correction.inForce === false ? own.REPLACED : correction.refusal;
  const unused = refusal && hint(`Not used. ${refusal}`);
  return el(
    "li",
    {},
    el("div", {}, chinese(correction.chinese), ` → ${correction.english}`, unused),
    isOwn && isEditor && action("Share", save),
    (isOwn || isEditor) && action("Remove", remove),
  );
}

/** @param {Correction[]} corrections */
function items(corrections) {
  if (corrections.length) return corrections.map(item);
  return el("li", { class: "hint" }, search.value ? "None has that text." : "None yet.");
}

function showOwn() {
  const wanted = search.value.trim().toLowerCase();
  const corrections = own.list();
  const found = corrections.filter((each) =>
    `${each.chinese}\n${each.english}`.toLowerCase().includes(wanted),
  );
  refill(byId("own-list"), items(found.toReversed()));
  byId("download-terms").hidden = !corrections.some(({ kind }) => kind === "term");
  byId("download-sentences").hidden = !corrections.some(({ kind }) => kind === "sentence");
}

/** @param {AbortSignal} signal */
async function showShared(signal) {
  const query = { q: search.value.trim(), limit: `${PAGE_SIZE}` };
  const { corrections, total, canEdit } = await listShared(query, signal);
  for (let page = 1; page < pagesShown && corrections.length < total; page++) {
    const older = await listShared({ ...query, before: `${corrections.at(-1)?.id}` }, signal);
    corrections.push(...older.corrections);
  }
  isEditor = canEdit;
  // A service with no editors may still apply what another has saved.
  team.hidden = !hasEditors && !total;
  const rights = canEdit ? "Yours are saved here." : "Changing them takes an editor's key.";
  fill(teamState, hint(`${counted(total, "correction")}, used for everyone. ${rights}`));
  refill(byId("team-list"), items(corrections));
  byId("show-older").hidden = corrections.length >= total;
  showOwn();
}

export function refresh() {
  if (byId("corrections-tab").hidden) return;
  showOwn();
  loading.run(showShared);
}

/** @param {boolean} exist Whether the service has editors. */
export function expectEditors(exist) {
  hasEditors = exist;
  if (exist) team.hidden = false;
}

/** @param {Record<string, string>} pairs */
function asTsv(pairs) {
  /** @param {string} text */
  const cell = (text) => `"${text.replaceAll("\t", " ").replaceAll('"', '""')}"`;
  const lines = Object.entries(pairs).map((pair) => pair.map(cell).join("\t"));
  return ["zh\ten", ...lines, ""].join("\n");
}

byId("adding").append(new TermForm("new").element);
search.addEventListener("input", () => {
  pagesShown = 1;
  refresh();
});
byId("show-older").addEventListener("click", () => {
  pagesShown++;
  refresh();
});
byId("download-terms").addEventListener("click", () => {
  download("glossary.json", `${JSON.stringify(own.fields().glossary, null, 2)}\n`);
});
byId("download-sentences").addEventListener("click", () => {
  download("sentences.tsv", asTsv(own.fields().memory));
});
for (const format of ["tmx", "tsv"]) {
  byId(`download-${format}`).addEventListener("click", () =>
    attempt(async () => {
      download(`corrections.${format}`, await getText(`corrections?format=${format}`));
    }),
  );
}
