// Starts the page: follows the address, and wires the search box, the theme and printing.

import { addressOf, partsOf } from "./addresses.js";
import { recall, remember } from "./memory.js";
import { warmUpSearch } from "./search.js";
import { drawView, filledView, findView } from "./views.js";

const main = document.querySelector("main");
const paper = document.getElementById("paper");
const searchBox = document.getElementById("search");
const runTitle = document.title;

let onShow = {};
let latestTurn = 0;

async function showAddress() {
  const turn = ++latestTurn;
  const parts = partsOf(location.hash);
  main.ariaBusy = true;
  const view = await findView(parts);
  const nodes = await drawView(view);
  if (turn !== latestTurn) return; // the reader has gone on meanwhile
  onShow = view;
  main.replaceChildren(nodes);
  main.ariaBusy = false;
  main.dataset.address = location.hash;
  const heading = main.querySelector("h1");
  document.title = parts[0] ? `${heading.textContent} · ${runTitle}` : runTitle;
  markSection(view.template.dataset.section);
  const isSearch = parts[0] === "search";
  searchBox.value = isSearch ? view.argument : "";
  if (turn > 1 && !(isSearch && document.activeElement === searchBox)) {
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
  }
  scrollTo(0, recall("scroll") ?? 0);
}

function markSection(section) {
  for (const link of document.querySelectorAll("#sections a")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
}

/** All the keystrokes of one search make one step of the history. */
function searchAsTyped() {
  const address = addressOf("search", searchBox.value);
  if (partsOf(location.hash)[0] === "search") history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  showAddress();
}

function wireSearch() {
  searchBox.addEventListener("input", searchAsTyped);
  searchBox.addEventListener("keydown", (event) => {
    const best = main.querySelector(".hits a");
    if (event.key === "Enter" && main.ariaBusy === "false") best?.click();
    if (event.key === "ArrowDown") {
      event.preventDefault();
      best?.focus();
    }
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    searchBox.select();
    searchBox.focus();
  });
}

function wireButtons() {
  document.getElementById("skip").addEventListener("click", () => main.focus());
  document.getElementById("print").addEventListener("click", () => print());
  document.getElementById("theme").addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    dataset.theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  });
}

/** The view of one thing prints that thing. Any other prints the whole report. */
async function wirePrinting() {
  const whole = await findView(["paper"]);
  addEventListener("beforeprint", () => {
    paper.replaceChildren(filledView(onShow.table ? onShow : whole, true));
  });
  addEventListener("afterprint", () => paper.replaceChildren());
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showAddress);
addEventListener("scrollend", () => main.ariaBusy === "false" && remember("scroll", scrollY));
addEventListener("click", () => remember("scroll", scrollY), { capture: true });
wireSearch();
wireButtons();
await showAddress();
await wirePrinting();
await warmUpSearch();
document.documentElement.dataset.ready = "";
