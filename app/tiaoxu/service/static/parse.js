// Lays out the parse that a syntax-based decoder used.

/**
 * Penn brackets get a line for each phrase. CoNLL-U has its lines already.
 * @param {string} parse
 */
export function indented(parse) {
  if (!parse.startsWith("(")) return parse;
  let depth = 0;
  const lines = parse.replace(/\([^()]+\) ?|\(\S+ |\) ?/g, (piece) => {
    if (piece.startsWith(")")) {
      depth--;
      return ")";
    }
    const line = `\n${"  ".repeat(depth)}${piece.trim()}`;
    if (!piece.includes(")")) depth++;
    return line;
  });
  return lines.trim();
}
