"""NMF with no k: factors are seeded in waves, fitted, and kept if they pay their price."""
