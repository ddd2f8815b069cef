"""Files, locations and Arrow arrays of names."""
