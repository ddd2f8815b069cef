"""What a program declares: its entries, the layout of its records, and its names."""
