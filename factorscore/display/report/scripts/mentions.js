// Links for the names that stand inside a sentence, such as an alarm.

import { addressOfRow } from "./addresses.js";
import { labelled, textOf } from "./cells.js";
import { element } from "./dom.js";
import { allRows, manifest } from "./tables.js";

export const MENTIONED = ["domains", "programs", "aggregates"].filter(
  (table) => table in manifest.tables,
);

/**
 * The sentences that hold names, with the table that each place names. Nothing is linked outside
 * these places, since an aggregate may be called "owner", and a domain the same as an aggregate.
 */
const SENTENCES = [
  {
    form: /^(It shares the ownership of )(.+)(, which blocks a split\..*)$/,
    tables: [null, "aggregates", null],
  },
  {
    form: /^(.+)(, of the domain )(.+)(, has a new owner from another domain: )(.+)(, of )(.+)(\.)$/,
    tables: ["aggregates", null, "domains", null, "programs", null, "domains", null],
  },
  { form: /^(.+)( is gone\. .*)$/, tables: ["aggregates", null] },
];
const BETWEEN_NAMES = /(, | and )/;
const rowsByName = new Map();

function rowNamed(table, name) {
  if (!MENTIONED.includes(table)) return undefined;
  if (!rowsByName.has(table)) {
    const label = labelled(table, "");
    rowsByName.set(table, new Map(allRows(table).map((row) => [textOf(label, row), row])));
  }
  return rowsByName.get(table).get(name);
}

/** A name that this run lacks stays text. */
function linked(table, name) {
  const row = rowNamed(table, name);
  if (row === undefined) return name;
  return element("a", { class: "mention", href: addressOfRow(table, row) }, name);
}

/** The text is one name, or a list of names. */
function linkedNames(table, text) {
  const names = rowNamed(table, text) === undefined ? text.split(BETWEEN_NAMES) : [text];
  return names.map((name) => linked(table, name));
}

/** The node holds only text, and reads the same afterwards. */
export function linkMentions(node) {
  const sentence = SENTENCES.find(({ form }) => form.test(node.textContent));
  if (!sentence) return;
  const parts = node.textContent.match(sentence.form).slice(1);
  node.replaceChildren(...parts.flatMap((text, at) => linkedNames(sentence.tables[at], text)));
  node.normalize();
}
