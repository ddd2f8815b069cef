"""The tables that the page carries, and that its lists and search read."""
