"""Aggregates: one concept each, with all its fields and all its users."""
