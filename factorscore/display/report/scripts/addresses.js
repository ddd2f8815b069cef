// Addresses, such as #/paragraph/PROGRAM/NAME. They go by name, so they outlive a rerun.

import { follow, manifest, NONE, sizeOf } from "./tables.js";

export function addressOf(...parts) {
  return `#/${parts.map((part) => encodeURIComponent(String(part).toWellFormed())).join("/")}`;
}

export function partsOf(hash) {
  return hash.replace(/^#\/?/, "").split("/").map(decoded);
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // typed by hand, with a bare %
  }
}

export function tableOfView(view) {
  return Object.keys(manifest.pages).find((table) => manifest.pages[table].view === view);
}

function keysOf(table, row) {
  return manifest.pages[table].keys.map((path) => {
    const { at, words } = follow(table, path);
    return words ? words[at(row)] : at(row);
  });
}

/** A row with an `instead` has nothing to show that the row which that names has not. */
export function addressOfRow(table, row) {
  const instead = follow(table, "instead");
  if (instead.at(row) !== NONE) return addressOfRow(instead.table, instead.at(row));
  return addressOf(manifest.pages[table].view, ...keysOf(table, row));
}

/** The first row that has these keys, of which the last may be left off. */
export function rowOfKeys(table, keys) {
  const tests = manifest.pages[table].keys.slice(0, Math.max(keys.length, 1)).map((path, place) => {
    const { at, words } = follow(table, path);
    const wanted = words ? words.indexOf(keys[place]) : Number(keys[place]);
    return (row) => wanted !== NONE && at(row) === wanted;
  });
  for (let row = 0, size = sizeOf(table); row < size; row++) {
    if (tests.every((test) => test(row))) return row;
  }
  return NONE;
}
