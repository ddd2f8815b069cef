"use strict";

const charts = JSON.parse(document.getElementById("charts").textContent);
for (const [id, chart] of Object.entries(charts)) {
  const look = { margin: { l: 4, r: 4, t: 4, b: 4 }, font: { family: "system-ui, sans-serif", size: 11 }, paper_bgcolor: "#0000" };
  Plotly.newPlot(id, chart.data, { ...look, ...chart.layout }, { responsive: true, displayModeBar: false });
}

const factors = [...document.querySelectorAll(".found")].map((element) => {
  const members = [...element.querySelectorAll("[title]")].map((field) => field.title);
  return { element, words: [element.textContent, ...members].join("\n").toLowerCase() };
});

document.getElementById("search").addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const { element, words } of factors) element.hidden = !words.includes(wanted);
  const found = factors.filter(({ element }) => !element.hidden);
  for (const { element } of factors) element.open = wanted !== "" && !element.hidden && found.length <= 3;
  for (const fold of document.querySelectorAll("#factors .fold")) {
    fold.hidden = !fold.querySelector(".found:not([hidden])");
    fold.open = wanted !== "" && !fold.hidden;
  }
  document.getElementById("matches").textContent = wanted ? `${found.length} of ${factors.length} factors` : "";
});

// Paper cannot be clicked or scrolled: open the leading records, and fit the charts to the page.
const PAGE_WIDTH = 680;
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("#factors > .found:not([open])")].slice(0, 12);
  for (const element of opened) element.open = true;
  for (const id of Object.keys(charts)) Plotly.relayout(id, { width: PAGE_WIDTH, height: charts[id].height });
});
addEventListener("afterprint", () => {
  for (const element of opened) element.open = false;
  for (const id of Object.keys(charts)) Plotly.relayout(id, { width: null, height: null, autosize: true });
});
