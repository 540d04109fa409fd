// Tables of what the model's features add to a score, under names that a translator can read.

/** @import { RuleNode, Sentence } from "./types.js" */
import { el, hint } from "./dom.js";
import { withPlainClasses } from "./wording.js";

/** @type {Record<string, string>} */
const NAMES = {
  lm: "Fluency of the English",
  word_penalty: "Number of words",
  target_given_source: "How often this Chinese has this English",
  source_given_target: "How often this English has this Chinese",
  lexical_target_given_source: "The English words fit the Chinese",
  lexical_source_given_target: "The Chinese words fit the English",
  coherence: "The Chinese is translated as a unit",
  rarity: "Rare rules",
  variables: "Rules with parts",
  swaps: "Rules that swap their parts",
  dropped_words: "Chinese words left out",
  added_words: "English words added",
  spread: "Seen in many sources",
  domain: "Seen in trusted sources",
  in_labels: "Typical of interface labels",
  as_label: "Typical as a whole label",
  label_rules: "In a label: typical wording",
  label_whole: "In a label: typical as a whole",
  label_articles: "In a label: articles",
  label_words: "In a label: number of words",
  rules: "Number of rules",
  glue: "Pieces joined without a rule",
  unknown: "Unknown words",
  word_choice: "Choice of words in this context",
  word_drop: "Words left out in this context",
  word_sequence: "Sequence of words in this context",
  length_if_rare: "Length, for a sentence of rare words",
  length_if_short: "Length, for a short sentence",
  words_if_rare: "Length, for a clause of rare words",
  words_if_short: "Length, for a short clause",
  order_of_one: "Likely order around one part",
  order_of_two: "Likely order of two parts",
  cohesion: "The phrase holds together",
  two_variables: "Rules with two parts",
  straight: "Blocks kept in order",
  inverted: "Blocks swapped",
  parse: "Agreement with the best parse",
  attachment: "Where the parts go around their head",
  wordless: "Rules with no Chinese word",
  own: "Seen in the team's own text",
  own_only: "Seen only in the team's own text",
  fuzzy_1: "Words of the team's similar sentences",
  fuzzy_2: "Pairs of words of the team's similar sentences",
  fuzzy_3: "Runs of three of the team's similar sentences",
  fuzzy_4: "Runs of four of the team's similar sentences",
  network: "Likely to the translation network",
  agreement_1: "Words that the rules agree with",
  agreement_2: "Pairs of words that the rules agree with",
  agreement_3: "Runs of three that the rules agree with",
  agreement_4: "Runs of four that the rules agree with",
  invented: "English words with no source",
  repeated: "English words repeated",
  untranslated: "Chinese words with no English",
  dropped: "Chinese words dropped",
  proposed: "Proposed by the network",
};

/**
 * An imported model has features of its own, which keep their names.
 * @param {string} feature
 * @returns {string}
 */
export function nameOf(feature) {
  const [, plain] = /^syntax_(.+)/.exec(feature) ?? [];
  if (plain) return `${nameOf(plain)}, by syntax`;
  return NAMES[feature] ?? feature.replaceAll("_", " ");
}

/** @param {number} number */
const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);

/**
 * @param {string[]} headings
 * @param {[feature: string, ...numbers: number[]][]} rows
 */
function table(headings, rows) {
  const head = headings.map((heading) => el("th", { scope: "col" }, heading));
  const body = rows.map(([feature, ...numbers]) => {
    const cells = numbers.map((number) => el("td", {}, signed(number)));
    return el("tr", {}, el("th", { scope: "row" }, nameOf(feature)), cells);
  });
  return el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
}

/**
 * @param {Sentence} sentence
 * @param {RuleNode} node
 */
export function ruleScores({ features }, node) {
  const values = Object.entries(node.features);
  if (!values.length) return [hint("This rule adds nothing to the score.")];
  const fragment = withPlainClasses(node.rule.fragment ?? "");
  return [
    hint("The translation with the most points wins. Points are a value times its weight."),
    table(
      ["What is weighed", "Value", "Points"],
      values.map(([name, value]) => [name, value, value * features[name].weight]),
    ),
    fragment && hint(`It matched this part of the parse: ${fragment}`),
  ];
}

/** @param {Record<string, number>} losses */
export function lossScores(losses) {
  return table(
    ["What is weighed", "Points for yours"],
    Object.entries(losses).map(([name, loss]) => [name, -loss]),
  );
}
