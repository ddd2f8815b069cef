"""What runs in what order: the residual, the fits, the rounds and the sweep."""
