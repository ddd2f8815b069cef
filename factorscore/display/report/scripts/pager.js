// The buttons that step through a long list.

import { copyOf, numeral } from "./dom.js";

/** Fills `holder`, and gives a function to call with the first row shown and the total. */
export function makePager(holder, size, onTurn) {
  holder.append(copyOf("pager"));
  const buttons = [...holder.querySelectorAll("button")];
  let targets = {};
  for (const button of buttons) {
    button.addEventListener("click", () => onTurn(targets[button.value]));
  }
  return (first, total) => {
    const last = Math.max(0, Math.ceil(total / size) - 1) * size;
    const [previous, next] = [Math.max(0, first - size), Math.min(last, first + size)];
    targets = { first: 0, previous, next: Math.max(next, first), last };
    for (const button of buttons) {
      // Not `disabled`, which would drop the keyboard's focus.
      button.setAttribute("aria-disabled", targets[button.value] === first);
    }
    const range = `${numeral(first + 1)}–${numeral(Math.min(first + size, total))}`;
    holder.querySelector("output").textContent = `${range} of ${numeral(total)}`;
    holder.hidden = total <= size && first === 0;
  };
}
