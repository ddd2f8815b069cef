// Aggregates × programs, a window at a time. Both sides are in the order that Python gave.

import { addressOfRow } from "./addresses.js";
import { cellOf, labelled, textOf } from "./cells.js";
import { element } from "./dom.js";
import { roam } from "./keys.js";
import { recall, remember } from "./memory.js";
import { makePager } from "./pager.js";
import { makeSketch } from "./sketch.js";
import { columnOf, follow, load, NONE, rowsWhere } from "./tables.js";

const PROGRAMS_A_PAGE = 44;
const AGGREGATES_A_PAGE = 22;

export async function makeGrid(section, domainName) {
  await load(["users", "grid_rows", "grid_columns"]);
  const find = (selector) => section.querySelector(selector);
  const programs = [...columnOf("grid_columns", "program").values];
  const domains = programs.map((program) => textOf(labelled("programs", "domain"), program));
  const state = { column: Math.max(0, domains.indexOf(domainName)), row: 0, ...recall("grid") };
  const toColumn = (column) => change({ column, row: 0 });
  const showColumns = makePager(find(".across .pager"), PROGRAMS_A_PAGE, toColumn);
  const showRows = makePager(find(".down .pager"), AGGREGATES_A_PAGE, (row) => change({ row }));
  const isLarge = programs.length > PROGRAMS_A_PAGE;
  const showWindow = isLarge && makeSketch(find(".sketch"), PROGRAMS_A_PAGE, toColumn);
  const select = find("select");

  function change(changes) {
    remember("grid", Object.assign(state, changes));
    draw();
  }

  function draw() {
    const columns = programs.slice(state.column, state.column + PROGRAMS_A_PAGE);
    const cells = cellsOf(columns);
    const rows = rowsInUse(cells, columns);
    const page = rows.slice(state.row, state.row + AGGREGATES_A_PAGE);
    find("table").replaceChildren(gridHead(columns), ...gridBodies(page, columns, cells));
    find("td a")?.setAttribute("tabindex", 0);
    showColumns(state.column, programs.length);
    showRows(state.row, rows.length);
    select.value = domains[state.column];
    if (isLarge) showWindow(state.column);
  }

  select.append(...[...new Set(domains)].map((name) => element("option", { value: name }, name)));
  select.addEventListener("change", () => toColumn(domains.indexOf(select.value)));
  for (const node of section.querySelectorAll(".if-large")) node.hidden = !isLarge;
  roam(find("table"));
  if (!isLarge) state.column = 0;
  draw();
}

/** By aggregate, then by program: the row of the table of users. */
function cellsOf(programs) {
  const cells = new Map();
  const aggregates = columnOf("users", "aggregate").values;
  for (const program of programs) {
    for (const user of rowsWhere("users", "program", program)) {
      if (!cells.has(aggregates[user])) cells.set(aggregates[user], new Map());
      cells.get(aggregates[user]).set(program, user);
    }
  }
  return cells;
}

/** The aggregates that the programs use, with the data of their own domains first. */
function rowsInUse(cells, programs) {
  const near = new Set(programs.map(follow("programs", "domain").at));
  const [domain, isData] = ["domain", "is_data"].map((path) => follow("aggregates", path).at);
  const isFar = (aggregate) => isData(aggregate) === NONE || !near.has(domain(aggregate));
  const used = [...columnOf("grid_rows", "aggregate").values].filter((row) => cells.has(row));
  return used.sort((a, b) => isFar(a) - isFar(b));
}

/** Runs of rows that have one domain. */
function byDomain(table, rows) {
  const domain = follow(table, "domain").at;
  const runs = [];
  for (const row of rows) {
    if (!runs.length || domain(runs.at(-1)[0]) !== domain(row)) runs.push([]);
    runs.at(-1).push(row);
  }
  return runs;
}

function heading(table, row, path, attributes) {
  const title = textOf(labelled(table, path), row);
  return element("th", { title, ...attributes }, element("span", {}, cellOf(table, row, path)));
}

function gridHead(programs) {
  const runs = byDomain("programs", programs);
  const domains = runs.map((run) =>
    heading("programs", run[0], "domain", { colspan: run.length, class: "band border" }),
  );
  const names = runs.flatMap((run) =>
    run.map((row, place) =>
      heading("programs", row, "", { scope: "col", class: place ? "upright" : "upright border" }),
    ),
  );
  const corner = element("td", { rowspan: 2, class: "corner" });
  return element("thead", {}, element("tr", {}, corner, ...domains), element("tr", {}, ...names));
}

function gridBodies(aggregates, programs, cells) {
  const starts = new Set(byDomain("programs", programs).map((run) => run[0]));
  const line = (aggregate) =>
    programs.map((program) => {
      const user = cells.get(aggregate)?.get(program);
      const content = user === undefined ? "" : gridMark(user);
      return element("td", starts.has(program) ? { class: "border" } : {}, content);
    });
  return byDomain("aggregates", aggregates).map((run) => {
    const band = heading("aggregates", run[0], "domain", { scope: "rowgroup", class: "band" });
    const rows = run.map((row) =>
      element("tr", {}, heading("aggregates", row, "", { scope: "row" }), ...line(row)),
    );
    return element("tbody", {}, element("tr", {}, band, ...line(NONE)), ...rows);
  });
}

function gridMark(user) {
  const text = (path) => textOf(labelled("users", path), user);
  const facts = [text("access"), text("owner")].filter(Boolean);
  const title = [`${text("program")} → ${text("aggregate")}`, ...facts].join(", ");
  const attributes = {
    href: addressOfRow("users", user),
    title,
    "aria-label": title,
    tabindex: -1,
  };
  const letter = text("access").slice(0, 1).toUpperCase() || "•";
  return element("a", { ...attributes, class: ["mark", ...facts].join(" ") }, letter);
}
