// The list of sentences. A sentence keeps its row for as long as it is in the text.

/** @import { Entry } from "./types.js" */
import { byId } from "./dom.js";
import { Row } from "./row.js";

const list = byId("rows");
/** @type {Map<string, Row>} By source, and which of that source's occurrences it is. */
let byKey = new Map();

export const rows = () => [...byKey.values()];

/** @param {Entry[]} entries */
export function showRows(entries) {
  const before = byKey;
  byKey = new Map();
  /** @type {Map<string, number>} */
  const occurrences = new Map();
  for (const entry of entries) {
    const occurrence = occurrences.get(entry.source) ?? 0;
    occurrences.set(entry.source, occurrence + 1);
    const key = `${occurrence} ${entry.source}`;
    const row = before.get(key) ?? new Row(entry.source);
    row.show(entry);
    byKey.set(key, row);
  }
  for (const [key, row] of before) if (!byKey.has(key)) row.element.remove();

  // Moving an element would cost it the focus, so those that are in place are left alone.
  let next = list.firstElementChild;
  for (const { element } of byKey.values()) {
    if (element === next) next = element.nextElementSibling;
    else list.insertBefore(element, next);
  }
}
