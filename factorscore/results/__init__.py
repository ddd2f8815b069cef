"""What a run gives back, as plain data."""
