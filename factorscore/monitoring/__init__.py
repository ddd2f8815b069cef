"""Gates on a result, and what changed between two results."""
