// A table of rows that pages, sorts and filters. On paper it is whole, and as Python ordered it.

import { labelled } from "./cells.js";
import { numeral } from "./dom.js";
import { folded, foldedWords } from "./matching.js";
import { recall, remember } from "./memory.js";
import { makePager } from "./pager.js";
import { NONE } from "./tables.js";

/** `drawRow` makes the nodes of one row. */
export function makeList(section, rows, drawRow, isPaper) {
  const { table, size } = section.dataset;
  const find = (selector) => section.querySelector(selector);
  find(".count").textContent = numeral(rows.length);
  find(rows.length ? ".empty" : ".scroll").remove();
  if (isPaper || rows.length <= Number(size)) find(".filter").remove();
  if (!rows.length) return;
  if (isPaper) {
    // A browser repeats a table's head on each sheet, but not the buttons in it.
    for (const button of section.querySelectorAll("th button")) {
      button.replaceWith(button.textContent);
    }
    const most = Number(find(".cut").dataset.most);
    find("tbody").append(...rows.slice(0, most).map(drawRow));
    find(".cut").hidden = rows.length <= most;
    return;
  }
  const key = `${table} ${section.dataset.where} ${section.dataset.only}`;
  const state = { first: 0, filter: "", sort: null, descending: false, ...recall(key) };
  const headers = [...section.querySelectorAll("th[data-sort]")];
  const paths = headers.map((header) => header.dataset.sort);
  const showPages = makePager(find(".pager"), Number(size), (first) => change({ first }));
  let shown = arranged(table, rows, paths, state);

  function change(changes) {
    remember(key, Object.assign(state, { first: 0 }, changes));
    if (!("first" in changes)) shown = arranged(table, rows, paths, state);
    draw();
  }

  function draw() {
    const page = shown.slice(state.first, state.first + Number(size));
    find("tbody").replaceChildren(...page.map(drawRow));
    const kept = state.filter ? `${numeral(shown.length)} of ` : "";
    find(".count").textContent = kept + numeral(rows.length);
    showPages(state.first, shown.length);
    for (const header of headers) {
      const direction = state.descending ? "descending" : "ascending";
      header.ariaSort = header.dataset.sort === state.sort ? direction : null;
    }
  }

  for (const header of headers) {
    header.querySelector("button").addEventListener("click", () => {
      const { sort } = header.dataset;
      const isFigure = header.classList.contains("figure");
      change({ sort, descending: sort === state.sort ? !state.descending : isFigure });
    });
  }
  const input = find(".filter");
  input?.setAttribute("value", state.filter);
  input?.addEventListener("input", () => change({ filter: input.value }));
  draw();
}

function arranged(table, rows, paths, { filter, sort, descending }) {
  const kept = folded(filter) ? filtered(table, rows, paths, folded(filter)) : rows;
  if (sort === null) return kept;
  const { at } = labelled(table, sort);
  const sign = descending ? -1 : 1;
  const isBlank = (row) => at(row) === NONE;
  return kept.toSorted((a, b) => isBlank(a) - isBlank(b) || sign * (at(a) - at(b)));
}

function filtered(table, rows, paths, query) {
  const texts = paths.map((path) => labelled(table, path)).filter((column) => column.words);
  const keys = texts.map(({ at, words }) => ({ at, words: foldedWords(words) }));
  return rows.filter((row) => keys.some(({ at, words }) => words[at(row)]?.includes(query)));
}
