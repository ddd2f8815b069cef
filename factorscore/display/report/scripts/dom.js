// Making nodes. Text only ever becomes a text node, so no name can become a tag.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function copyOf(id) {
  return document.getElementById(id).content.cloneNode(true);
}

export function numeral(number) {
  return number.toLocaleString("en");
}

/** The tables that the lists in a template read, with those of the templates inside it. */
export function tablesIn(root) {
  const own = [...root.querySelectorAll("[data-table]")].map((node) => node.dataset.table);
  const inner = [...root.querySelectorAll("template")].flatMap((node) => tablesIn(node.content));
  return [...own, ...inner];
}
