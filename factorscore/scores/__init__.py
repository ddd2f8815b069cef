"""The scores: a module for each, and a registry. `measures` has the work that they share."""
