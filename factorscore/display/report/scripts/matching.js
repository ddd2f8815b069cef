// Which names match a query, and how well.

import { columnOf, follow, load, manifest, NONE, rowsWhere, sizeOf } from "./tables.js";

export const EXACT = 0;
const PREFIX = 1;
const INSIDE = 2;
const MISS = 3;

const foldings = new WeakMap();
const distinctRows = new Map();

/** Letter case, hyphens, underscores and blanks make no difference. */
export function folded(text) {
  const lower = text.toLowerCase();
  return lower.replace(/[-_\s]+/g, "") || lower.trim(); // a name may be all hyphens
}

export function foldedWords(words) {
  if (!foldings.has(words)) foldings.set(words, words.map(folded));
  return foldings.get(words);
}

export async function prepareSearch() {
  for (const source of manifest.searched) {
    await load([source.table]);
    foldedWords(columnOf(source.table, source.column).words);
    if (!distinctRows.has(source)) distinctRows.set(source, withoutRepeats(source));
  }
}

/** A class has the same member's name in hundreds of programs, and one of those rows will do. */
function withoutRepeats(source) {
  const { values, words } = columnOf(source.table, source.column);
  const targets = source.target && columnOf(source.table, source.target).values;
  const lastTarget = new Int32Array(words.length).fill(NONE);
  const rows = [];
  for (let row = 0; row < values.length; row++) {
    const target = targets ? targets[row] : row;
    if (lastTarget[values[row]] !== target) rows.push(row);
    lastTarget[values[row]] = target;
  }
  return Int32Array.from(rows);
}

/** A one-letter query asks this a million times, and comparing is quicker than searching. */
function isSeparator(character) {
  return character === "." || character === "/" || character === ":";
}

/** A name is matched whole, or from after a dot or a slash: ACCT-ID is exact for REC.ACCT-ID. */
function rankOf(name, query) {
  let rank = MISS;
  for (let at = name.indexOf(query); at !== -1; at = name.indexOf(query, at + 1)) {
    const startsPart = at === 0 || isSeparator(name[at - 1]);
    if (startsPart && at + query.length === name.length) return EXACT;
    rank = Math.min(rank, startsPart ? PREFIX : INSIDE);
  }
  return rank;
}

/** The ways to read a query: as it is, and as PROGRAM:NAME for each program that fits. */
function readingsOf(query) {
  const readings = [{ name: query, program: NONE }];
  if (!query.includes(":")) return readings;
  const { values, words } = columnOf("programs", "name");
  const names = foldedWords(words);
  values.forEach((word, program) => {
    const prefix = `${names[word]}:`;
    if (query.startsWith(prefix)) readings.push({ name: query.slice(prefix.length), program });
  });
  return readings;
}

/** Lowers the rank in `best` of each row that a source's matching names lead to. */
function rankSource(source, reading, best) {
  const { values, words } = columnOf(source.table, source.column);
  const names = foldedWords(words);
  const ranks = new Uint8Array(names.length).fill(INSIDE); // which "PROGRAM:" alone leaves
  for (let word = 0; reading.name && word < names.length; word++) {
    ranks[word] = rankOf(names[word], reading.name);
  }
  const targets = source.target && columnOf(source.table, source.target).values;
  const isAnywhere = reading.program === NONE;
  const rows = isAnywhere
    ? distinctRows.get(source)
    : rowsWhere(source.table, source.program, reading.program);
  for (let place = 0; place < rows.length; place++) {
    const row = rows[place];
    const rank = ranks[values[row]];
    const target = targets ? targets[row] : row;
    if (rank < best[target]) best[target] = rank;
  }
}

/** Groups of `{rank, table, rows}`: the best first, and each row in one. */
export function matchesOf(text) {
  const query = folded(text);
  if (!query) return [];
  const best = new Map();
  const readings = readingsOf(query);
  for (const source of manifest.searched) {
    const { table } = follow(source.table, source.target);
    if (!best.has(table)) best.set(table, new Uint8Array(sizeOf(table)).fill(MISS));
    for (const reading of readings) {
      if (reading.program === NONE || source.program) rankSource(source, reading, best.get(table));
    }
  }
  const groups = [];
  for (const [table, ranks] of best) {
    const own = [EXACT, PREFIX, INSIDE].map((rank) => ({ rank, table, rows: [] }));
    for (let row = 0; row < ranks.length; row++) {
      if (ranks[row] !== MISS) own[ranks[row]].rows.push(row);
    }
    groups.push(...own.filter((group) => group.rows.length));
  }
  return groups.sort((a, b) => a.rank - b.rank);
}
