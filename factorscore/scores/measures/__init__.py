"""What the scores and tables are made from. Each is work on a block, and a sum over blocks."""
