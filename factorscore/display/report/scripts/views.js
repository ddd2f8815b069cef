// From an address to the nodes of its view.

import { addressOf, rowOfKeys, tableOfView } from "./addresses.js";
import { tablesIn } from "./dom.js";
import { fill } from "./filling.js";
import { makeGrid } from "./grid.js";
import { MENTIONED } from "./mentions.js";
import { makeResults } from "./search.js";
import { load, NONE } from "./tables.js";

const WIDGETS = { grid: makeGrid, search: makeResults };

function templateOf(name) {
  return document.getElementById(`view-${name}`);
}

/** Gives `{template, table, row, argument}`, with its tables unpacked. */
export async function findView(parts) {
  const [name, ...keys] = parts;
  const table = tableOfView(name);
  let view = { template: templateOf(parts.join("/") || "overview") };
  if (table) {
    await load([table]);
    const row = rowOfKeys(table, keys);
    view = row === NONE ? {} : { template: view.template ?? templateOf(name), table, row };
  } else if (name in WIDGETS) {
    view = { template: templateOf(name), argument: keys.join("/") };
  } else if (templateOf(name)?.hasAttribute("data-of-row")) {
    view = {};
  }
  if (!view.template) view = { template: templateOf("missing"), argument: keys[0] ?? name };
  await load([...tablesIn(view.template.content), ...MENTIONED]);
  return view;
}

/** Without its widgets, and so at once, as printing needs. */
export function filledView({ template, table, row }, isPaper) {
  return fill(document.importNode(template.content, true), { table, row, isPaper });
}

export async function drawView(view) {
  const nodes = filledView(view, false);
  const widget = nodes.querySelector("[data-widget]");
  if (widget) await WIDGETS[widget.dataset.widget](widget, view.argument);
  const offer = nodes.querySelector("[data-search]");
  offer?.setAttribute("href", addressOf("search", view.argument));
  offer?.append(view.argument);
  return nodes;
}
