// What the reader did in a view, kept in its history entry so that Back finds it as it was.

export function recall(key) {
  return history.state?.[key];
}

export function remember(key, value) {
  history.replaceState({ ...history.state, [key]: value }, "");
}
