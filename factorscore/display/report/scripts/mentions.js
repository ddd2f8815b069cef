// Links for the names that stand inside a sentence, such as an alarm.

import { addressOfRow } from "./addresses.js";
import { labelled, textOf } from "./cells.js";
import { element } from "./dom.js";
import { allRows, manifest } from "./tables.js";

/** Where two things have one name, the later kind is meant. */
export const MENTIONED = ["domains", "programs", "aggregates"].filter(
  (table) => table in manifest.tables,
);
const MOST_WORDS = 8; // in a name

let named;

function thingsByName() {
  named ??= new Map(
    MENTIONED.flatMap((table) => {
      const label = labelled(table, "");
      return allRows(table).map((row) => [textOf(label, row), { table, row }]);
    }),
  );
  return named;
}

/** The longest name that the words start with. Punctuation may follow it. */
function nameAtStart(words) {
  for (let count = words.length; count > 0; count--) {
    const name = words
      .slice(0, count)
      .join(" ")
      .replace(/[.,;:]$/, "");
    if (name && thingsByName().has(name)) return { name, count };
  }
  return null;
}

/** The node holds only text, and reads the same afterwards. */
export function linkMentions(node) {
  const words = node.textContent.split(" ");
  const parts = [];
  for (let at = 0; at < words.length; ) {
    if (at) parts.push(" ");
    const { name = "", count = 1 } = nameAtStart(words.slice(at, at + MOST_WORDS)) ?? {};
    if (name) {
      const { table, row } = thingsByName().get(name);
      parts.push(element("a", { class: "mention", href: addressOfRow(table, row) }, name));
    }
    const text = words.slice(at, at + count).join(" ");
    parts.push(text.slice(name.length));
    at += count;
  }
  node.replaceChildren(...parts);
  node.normalize();
}
