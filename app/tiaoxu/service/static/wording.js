// Plain words for numbers, and for what the service says in a programmer's terms.

const LIMIT = /^the request passes the limit of ([\d,]+) (.*) \(TIAOXU_(\w+)\)/;
const MEGABYTE = 1024 * 1024;
const BUSY = "The service is busy.";
export const UNREACHABLE = "The service cannot be reached.";

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @type {Record<string, string>} Classes whose own names would not be understood. */
const CLASSES = { slot: "placeholder", wall: "symbol", share: "percentage" };

/**
 * A rule has a class, such as ⟦slot⟧, where any word of that kind may stand.
 * @param {string} rule
 */
export function withPlainClasses(rule) {
  return rule.replace(/⟦(\w+)⟧/g, (_, name) => `‹${CLASSES[name] ?? name}›`);
}

/** @param {number} limit */
export function tooLong(limit) {
  return `This is longer than the limit of ${counted(limit, "character")}. Translate it in parts.`;
}

/** @param {number} bytes */
function size(bytes) {
  if (bytes < MEGABYTE) return counted(bytes, "byte");
  return `${Math.floor((10 * bytes) / MEGABYTE) / 10} MB`;
}

/**
 * @param {number} limit
 * @param {string} what
 * @param {string} setting
 */
function overLimit(limit, what, setting) {
  if (setting === "MAX_CHARACTERS") return tooLong(limit);
  if (setting === "MAX_BODY_BYTES") return `This is larger than the limit of ${size(limit)}.`;
  if (what.endsWith("entries")) {
    return `This browser may hold at most ${counted(limit, "correction")} of each kind.`;
  }
  return "This is more than the service is set to take at once.";
}

/** @type {[RegExp, string][]} Messages that are in a programmer's terms. */
const REWORDED = [
  [/--encoding/, "The file's encoding is not known. Save it as UTF-8, and try again."],
  [
    /^the (glossary entry|sentence) .* the limit of ([\d,]+) characters$/s,
    "A correction of this kind may have at most $2 characters.",
  ],
  [/pip install/, "This service is not set up to read that kind of file."],
  [/TIAOXU_DEADLINE/, "That took too long. Try less text at once."],
  [/two workers died/, "The service could not translate this."],
  [/too many ways to try|too long for the network/, "This sentence is too long to work that out."],
];

/**
 * @param {number} status
 * @param {string} message The service's own, or nothing if it was a proxy that answered.
 */
export function inPlainWords(status, message) {
  if (status === 403) return "This service needs a key. Enter one that it accepts at the top.";
  if (status === 429) return BUSY;
  if (!message && status === 413) return "This is larger than the service takes at once.";
  if (!message) return UNREACHABLE;

  const [, limit, what, setting] = LIMIT.exec(message) ?? [];
  if (limit) return overLimit(Number(limit.replaceAll(",", "")), what, setting);
  for (const [pattern, words] of REWORDED) {
    const found = pattern.exec(message);
    if (found) return found[0].replace(pattern, words);
  }

  const plain = message
    .replace(/ \(TIAOXU_\w+\)|; see (TIAOXU_\w+|\/docs)/g, "")
    .replace(/^(expected|chinese|english): /, "");
  // A file's name at the start keeps its case.
  return plain
    .replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase())
    .replace(/\.?$/, ".");
}
