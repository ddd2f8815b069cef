// The view of a search's results.

import { copyOf, numeral, tablesIn } from "./dom.js";
import { fill } from "./filling.js";
import { EXACT, matchesOf, prepareSearch } from "./matching.js";
import { recall, remember } from "./memory.js";
import { makePager } from "./pager.js";
import { load } from "./tables.js";

const HITS_A_PAGE = 30;

async function prepareResults() {
  await prepareSearch();
  const templates = [...document.querySelectorAll("template[id^=hit-]")];
  await load(templates.flatMap((template) => tablesIn(template.content)));
}

/** A browser runs code slowly the first time, so the reader's first search should not be that. */
export async function warmUpSearch() {
  await prepareResults();
  pageOfHits(matchesOf("e"), 0).map(drawHit);
}

export async function makeResults(section, query) {
  await prepareResults();
  const groups = matchesOf(query);
  const find = (selector) => section.querySelector(selector);
  const state = { first: 0, table: "", ...recall("search") };
  const buttons = [...section.querySelectorAll(".kinds button")];
  const showPages = makePager(find(".pager"), HITS_A_PAGE, (first) => change({ first }));
  const ofKind = (table) => groups.filter((group) => !table || group.table === table);

  function change(changes) {
    remember("search", Object.assign(state, changes));
    draw();
  }

  function draw() {
    const hits = pageOfHits(ofKind(state.table), state.first);
    find(".hits").replaceChildren(...hits.map(drawHit));
    showPages(state.first, hitsIn(ofKind(state.table)));
    for (const button of buttons) button.ariaPressed = button.value === state.table;
  }

  for (const button of buttons) {
    const count = hitsIn(ofKind(button.value));
    button.hidden = !count;
    button.querySelector(".count").textContent = numeral(count);
    button.addEventListener("click", () => change({ first: 0, table: button.value }));
  }
  find(".query").textContent = query;
  find(".empty").hidden = groups.length > 0;
  draw();
}

function hitsIn(groups) {
  return groups.reduce((total, group) => total + group.rows.length, 0);
}

function pageOfHits(groups, first) {
  const hits = [];
  let skipped = first;
  for (const { rank, table, rows } of groups) {
    const own = rows.slice(skipped, skipped + HITS_A_PAGE - hits.length);
    hits.push(...own.map((row) => ({ rank, table, row })));
    skipped = Math.max(0, skipped - rows.length);
  }
  return hits;
}

function drawHit({ rank, table, row }) {
  const hit = fill(copyOf(`hit-${table}`), { table, row });
  if (rank !== EXACT) hit.querySelector(".exact").remove();
  return hit;
}
