"""What a result means: its factors' names and kinds, maps and related fields."""
