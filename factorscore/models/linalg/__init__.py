"""The numerical parts that models share."""
