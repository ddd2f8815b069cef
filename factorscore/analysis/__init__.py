"""What runs, in what order: rounds, their scorecards, and sweeps."""
