// The whole of a large grid in small, with a frame around the programs that are on show.

import { columnOf, NONE } from "./tables.js";

const SKETCH = { width: 1600, height: 320 };

/** Gives a function to call with the first program on show. */
export function makeSketch(holder, shown, onPick) {
  const count = columnOf("grid_columns", "program").values.length;
  const [users, owners] = holder.querySelectorAll("canvas");
  paintUses(users, () => true);
  paintUses(owners, (user) => columnOf("users", "owner").values[user] !== NONE);
  holder.addEventListener("click", (event) => {
    const { left, width } = holder.getBoundingClientRect();
    const first = Math.round(((event.clientX - left) / width) * count - shown / 2);
    onPick(Math.max(0, Math.min(count - shown, first)));
  });
  return (first) => {
    holder.style.setProperty("--from", first / count);
    holder.style.setProperty("--span", Math.min(shown, count - first) / count);
  };
}

function placesIn(order) {
  const places = new Int32Array(order.length);
  order.forEach((row, place) => {
    places[row] = place;
  });
  return places;
}

/** The canvas has one colour for both themes. */
function paintUses(canvas, isDrawn) {
  const rows = placesIn(columnOf("grid_rows", "aggregate").values);
  const columns = placesIn(columnOf("grid_columns", "program").values);
  const [across, down] = [SKETCH.width / columns.length, SKETCH.height / rows.length];
  const context = Object.assign(canvas, SKETCH).getContext("2d");
  const programs = columnOf("users", "program").values;
  context.fillStyle = canvas.dataset.colour;
  columnOf("users", "aggregate").values.forEach((aggregate, user) => {
    if (!isDrawn(user)) return;
    const [x, y] = [columns[programs[user]] * across, rows[aggregate] * down];
    context.fillRect(x, y, Math.max(across, 1.5), Math.max(down, 1.5));
  });
}
