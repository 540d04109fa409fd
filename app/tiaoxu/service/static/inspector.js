// Shows the chosen word's sentence and rule in the panel, and follows them as they change.

/** @import { Choice, Occasion } from "./pointing.js" */
/** @import { RuleNode, Version } from "./types.js" */
import { offerSentence, offerTerm } from "./alternatives.js";
import { post } from "./api.js";
import { carried, chineseOf, spotOfRule, spotOfStretches, spotOfWord } from "./derivation.js";
import { all, byId, download, fill, refill } from "./dom.js";
import { drawing } from "./drawing.js";
import * as notice from "./notice.js";
import { fields } from "./own-corrections.js";
import { enterFrom, openPanel, panelEvents, uncover } from "./panel.js";
import { indented } from "./parse.js";
import { light, makeView, whenChosen } from "./pointing.js";
import { rows } from "./rows.js";
import { ruleView } from "./rule.js";
import { ruleScores } from "./scores.js";
import { asFailure } from "./tasks.js";
import { offerWhyNot } from "./why-not.js";

const frame = byId("drawing");
/** @type {Choice | undefined} */
let current;

/** @param {Choice} choice */
const versionOf = ({ row, column }) => row.versions[column];

/** @param {Choice} choice */
function showSentence(choice) {
  const version = versionOf(choice);
  const { sentence } = version;
  refill(frame, makeView(drawing(sentence), choice));
  byId("parse").hidden = !sentence.parse;
  byId("parse-text").textContent = indented(sentence.parse ?? "");
  offerSentence(version);
  offerWhyNot(version);
}

/** @param {Choice} choice */
function showTitle(choice) {
  const { row } = choice;
  const by = row.versions.length > 1 ? `, by ${versionOf(choice).system.name}` : "";
  byId("inspected-title").textContent = `Sentence ${rows().indexOf(row) + 1}${by}`;
}

/** @param {Choice} choice */
function showRule(choice) {
  const { sentence, spot } = choice;
  /** @param {RuleNode} node */
  const open = (node) => choose({ ...choice, spot: spotOfRule(node) }, {});
  refill(byId("rule"), ruleView(versionOf(choice), spot.node, open));
  fill(byId("scores"), ruleScores(sentence, spot.node));
}

/** @param {Choice} [choice] */
function show(choice) {
  const isOther = choice?.sentence !== current?.sentence;
  current?.row.element.classList.remove("current");
  current = choice;
  byId("guide").hidden = Boolean(choice);
  byId("inspected").hidden = byId("more").hidden = !choice;
  if (choice) {
    choice.row.element.classList.add("current");
    if (isOther) showSentence(choice);
    showTitle(choice);
    showRule(choice);
  }
  light("chosen", choice);
}

/** Scrolls the drawing alone, where `scrollIntoView` would move the page too. */
function centreDrawing() {
  const [chosen] = all(frame, ".chosen");
  if (!chosen) return;
  const { top, height } = chosen.getBoundingClientRect();
  const margin = Math.max(frame.clientHeight - height, 0) / 2;
  frame.scrollTop += top - frame.getBoundingClientRect().top - margin;
}

/** @param {Choice} choice */
function termOf({ sentence, spot }) {
  return chineseOf(sentence, [Math.min(...spot.tokens), Math.max(...spot.tokens) + 1]);
}

/**
 * @param {Choice} choice
 * @param {Occasion} occasion
 */
function choose(choice, { origin, byKeyboard = false, term }) {
  openPanel("sentence");
  show(choice);
  offerTerm(term ?? termOf(choice));
  if (origin && frame.contains(origin)) return;
  centreDrawing();
  if (!origin) return;
  byId("sentence-tab").scrollTop = 0;
  if (!term) uncover(choice.row.element, origin); // nothing must move under a selecting finger
  // A correction replaces the row's words, and the chosen one then stands in for the origin.
  const findOrigin = () => (origin.isConnected ? origin : all(choice.row.element, ".chosen")[0]);
  enterFrom(findOrigin, byKeyboard);
}

/** After the rows have changed. What the user has typed stays. */
export function followRows() {
  if (!current) return;
  const { row } = current;
  if (!row.element.isConnected) return show();
  const column = Math.min(current.column, row.versions.length - 1);
  const { sentence } = row.versions[column];
  if (sentence === current.sentence) return showTitle(current);
  show({ row, column, sentence, spot: carried(current.spot, current.sentence, sentence) });
  centreDrawing();
}

/**
 * What a check flags, or else the least sure word.
 * @param {Version} version
 */
function weakestSpot({ sentence }) {
  const { words, checks } = sentence;
  if (checks.length) return spotOfStretches(sentence, checks.slice(0, 1));
  const confidences = words.map(({ confidence }) => confidence);
  return spotOfWord(sentence, confidences.indexOf(Math.min(...confidences)));
}

function reviewNext() {
  const later = rows().slice(current ? rows().indexOf(current.row) + 1 : 0);
  const row = [...later, ...rows()].find((each) => each.doubtfulColumn >= 0);
  if (!row) return;
  const column = row.doubtfulColumn;
  const version = row.versions[column];
  choose({ row, column, sentence: version.sentence, spot: weakestSpot(version) }, {});
  row.element.scrollIntoView({ block: "nearest" });
  enterFrom(() => byId("review"), false);
}

/** The file is the service's own drawing, which runs from left to right. */
async function downloadSvg() {
  if (!current) return;
  const { sentence, system } = versionOf(current);
  try {
    const asked = { q: sentence.source, ...system.options, ...fields(), svg: true };
    download("derivation.svg", `${(await post("explain", asked)).sentences[0].svg}\n`);
  } catch (error) {
    notice.show(`That did not work. ${asFailure(error).message}`);
  }
}

whenChosen(choose);
panelEvents.addEventListener("close", () => show());
byId("review").addEventListener("click", reviewNext);
byId("enlarge").addEventListener("click", () => {
  byId("enlarge").ariaPressed = `${frame.classList.toggle("whole")}`;
  centreDrawing();
});
byId("download-svg").addEventListener("click", downloadSvg);
