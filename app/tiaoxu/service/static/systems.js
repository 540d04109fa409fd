// The choice of a decoder, and of another to compare it with.

/** @import { Model, System } from "./types.js" */
import { byId, fill } from "./dom.js";
import { keep, kept } from "./session.js";

const BEST = "best";
const first = byId("system", HTMLSelectElement);
const rival = byId("rival", HTMLSelectElement);
/** @type {Map<string, System>} By the value of its option. */
const systems = new Map();

/** @param {Model} model */
export function offerSystems({ decoders, network }) {
  systems.clear();
  if (network) systems.set(BEST, { name: "rules and the network", options: { quality: BEST } });
  // Each is offered without the network, with which they would nearly always agree.
  for (const [decoder, reorderings] of Object.entries(decoders)) {
    for (const reordering of reorderings) {
      const ordering = reordering === "none" ? "no" : reordering;
      const name = reorderings.length > 1 ? `${decoder}, ${ordering} reordering` : decoder;
      const options = { quality: "fast", decoder, reordering };
      systems.set(`${decoder}/${reordering}`, { name, options });
    }
  }
  for (const select of [first, rival]) {
    const options = [...systems].map(([value, { name }]) => new Option(name, value));
    fill(select, select === rival && new Option("nothing", ""), options);
    if (systems.has(kept(select.id))) select.value = kept(select.id);
  }
}

/** One, or two to compare. */
export function chosenSystems() {
  return [first, rival].flatMap((select) => systems.get(select.value) ?? []);
}

/** @param {() => unknown} listener */
export function onSystems(listener) {
  for (const select of [first, rival]) {
    select.addEventListener("change", () => {
      keep(select.id, select.value);
      listener();
    });
  }
}
