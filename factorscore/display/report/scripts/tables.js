// The tables that data/packing.py packed, each unpacked when it is first needed.

export const manifest = JSON.parse(document.getElementById("manifest").textContent);
export const NONE = -1;

const unpacking = new Map();
const unpacked = new Map();
const chains = new Map();

/** Unpacks some tables, and all that their columns lead to. */
export function load(names) {
  const needed = new Set(names);
  for (const name of needed) {
    if (!unpacking.has(name)) unpacking.set(name, unpack(name));
    for (const { table } of manifest.tables[name].columns) {
      if (table) needed.add(table);
    }
  }
  return Promise.all([...needed].map((name) => unpacking.get(name)));
}

async function unpack(name) {
  const { rows, columns } = manifest.tables[name];
  const bytes = await inflate(name);
  const table = {};
  let start = 0;
  for (const column of columns) {
    const planes = bytes.subarray(start, start + rows * column.bytes);
    table[column.name] = { values: fromPlanes(planes, rows), table: column.table };
    start += planes.length;
  }
  const words = JSON.parse(new TextDecoder().decode(bytes.subarray(start)));
  for (const [key, list] of Object.entries(words)) table[key].words = list;
  unpacked.set(name, table);
}

async function inflate(name) {
  const text = atob(document.getElementById(`table-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function fromPlanes(planes, rows) {
  const values = new Int32Array(rows);
  for (let start = 0, shift = 0; start < planes.length; start += rows, shift += 8) {
    for (let row = 0; row < rows; row++) values[row] |= planes[start + row] << shift;
  }
  let total = 0;
  for (let row = 0; row < rows; row++) {
    total += (values[row] >>> 1) ^ -(values[row] & 1);
    values[row] = total;
  }
  return values;
}

export function sizeOf(table) {
  return manifest.tables[table].rows;
}

export function columnOf(table, name) {
  return unpacked.get(table)[name];
}

/**
 * What lies along a path of columns, such as "program.domain". The empty path is the row itself.
 * `at(row)` gives a count, or a place in `words`, or a row of `table`, or NONE.
 */
export function follow(table, path) {
  let reader = { at: (row) => row, table };
  for (const name of path ? path.split(".") : []) {
    const column = columnOf(reader.table, name);
    if (!column) return { at: () => NONE };
    const { values } = column;
    const before = reader.at;
    const at = (row) => values[before(row)] ?? NONE;
    reader = { at, table: column.table, words: column.words };
  }
  return reader;
}

export function allRows(table) {
  return Array.from({ length: sizeOf(table) }, (_, row) => row);
}

/** The rows whose path leads to the given row of another table, in their own order. */
export function rowsWhere(table, path, target) {
  const key = `${table} ${path}`;
  if (!chains.has(key)) chains.set(key, chained(table, path));
  const { first, next } = chains.get(key);
  const rows = [];
  for (let row = first[target]; row !== NONE; row = next[row]) rows.push(row);
  return rows;
}

/** For each target its first row, and for each row the next that has the same target. */
function chained(table, path) {
  const { at, table: targets } = follow(table, path);
  const first = new Int32Array(sizeOf(targets)).fill(NONE);
  const next = new Int32Array(sizeOf(table));
  for (let row = next.length - 1; row >= 0; row--) {
    const target = at(row);
    if (target === NONE) continue;
    next[row] = first[target];
    first[target] = row;
  }
  return { first, next };
}
