"""A vector for each field, from the fields that are used beside it."""
