// One value of one row, as a node. `data-as` in a template picks the form.

import { addressOf, addressOfRow } from "./addresses.js";
import { element, numeral } from "./dom.js";
import { follow, manifest, NONE } from "./tables.js";

/** The words or counts that stand for what a path leads to: for a row, its label. */
export function labelled(table, path) {
  const target = follow(table, path).table;
  if (!target) return follow(table, path);
  return follow(table, [path, manifest.pages[target].label].filter(Boolean).join("."));
}

export function textOf({ at, words }, row) {
  if (at(row) === NONE) return "";
  return words ? words[at(row)] : numeral(at(row));
}

const FORMS = {
  text: (text) => text,
  tag: (text) => element("span", { class: "tag", "data-tag": text }, text),
  search: (text) => element("a", { class: "name", href: addressOf("search", text) }, text),
  shell: (text) => (/^[\w.:/][\w.:/-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`),
  meter(text) {
    const meter = element("span", { class: "meter" }, text);
    meter.style.setProperty("--share", Math.abs(Number(text)));
    return meter;
  },
};

export function cellOf(table, row, path, form) {
  const text = textOf(labelled(table, path), row);
  if (!text) return "";
  if (form) return FORMS[form](text);
  const { at, table: target } = follow(table, path);
  if (!target) return text;
  return element("a", { class: "name", href: addressOfRow(target, at(row)) }, text);
}
