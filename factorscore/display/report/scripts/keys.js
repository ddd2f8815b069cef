// The grid is one stop for the Tab key. The arrow keys move from mark to mark within it.

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export function roam(table) {
  table.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS) || event.altKey || !event.target.matches(".mark")) return;
    event.preventDefault();
    const next = nearestMark(table, event.target, STEPS[event.key]);
    if (!next) return;
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });
}

function placeOfMark(mark) {
  return [mark.closest("tr").rowIndex, mark.closest("td").cellIndex];
}

/** Along the row; or in the next row that has a mark, the one nearest to this column. */
function nearestMark(table, mark, [down, right]) {
  const [row, column] = placeOfMark(mark);
  const ahead = [...table.querySelectorAll(".mark")]
    .map((other) => [other, ...placeOfMark(other)])
    .map(([other, r, c]) => ({ other, rows: r - row, columns: c - column }))
    .filter(({ rows, columns }) => (down ? rows * down > 0 : !rows && columns * right > 0));
  const { abs } = Math;
  ahead.sort((a, b) => abs(a.rows) - abs(b.rows) || abs(a.columns) - abs(b.columns));
  return ahead[0]?.other;
}
