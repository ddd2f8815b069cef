// Filling a template from one row of a table. templates/parts.html describes its attributes.

import { addressOf, addressOfRow } from "./addresses.js";
import { cellOf } from "./cells.js";
import { element, numeral } from "./dom.js";
import { makeList } from "./lists.js";
import { linkMentions } from "./mentions.js";
import { allRows, follow, NONE, rowsWhere } from "./tables.js";

/** `subject` is `{table, row, isPaper}`. A view of the whole run has no table. */
export function fill(root, subject) {
  const { table, row } = subject;
  const all = (selector) => [...root.querySelectorAll(selector)];
  const has = (path) => follow(table, path).at(row) !== NONE;
  for (const node of all("[data-if]")) if (!has(node.dataset.if)) node.remove();
  for (const node of all("[data-show]")) {
    node.append(cellOf(table, row, node.dataset.show, node.dataset.as));
  }
  for (const node of all("[data-mentions]")) linkMentions(node);
  for (const node of all("[data-link]")) {
    const { link } = node.dataset;
    const name = cellOf(table, row, "", "text");
    node.href = link ? addressOf(link, name) : addressOfRow(table, row);
  }
  for (const node of all("[data-table]")) repeat(node, subject);
  return root;
}

function repeat(node, subject) {
  const { table, layout } = node.dataset;
  const { content } = node.querySelector("template");
  const rows = rowsOf(node.dataset, subject);
  const drawRow = (row) => fill(content.cloneNode(true), { ...subject, table, row });
  if (!rows.length && "optional" in node.dataset) {
    node.remove();
  } else if (layout === "list") {
    makeList(node, rows, drawRow, subject.isPaper);
  } else {
    const most = Number(node.dataset.most ?? rows.length);
    node.append(...rows.slice(0, most).map(drawRow));
    if (rows.length > most && subject.table) node.append(linkToRest(rows.length - most, subject));
  }
}

function rowsOf({ table, where, only }, subject) {
  const rows = where ? rowsWhere(table, where, subject.row) : allRows(table);
  const { at } = follow(table, only);
  return only ? rows.filter((row) => at(row) !== NONE) : rows;
}

function linkToRest(count, { table, row }) {
  return element("a", { href: addressOfRow(table, row) }, `and ${numeral(count)} more`);
}
