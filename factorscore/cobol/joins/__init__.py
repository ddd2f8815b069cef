"""Which fields of different programs hold one datum, and on what evidence."""
