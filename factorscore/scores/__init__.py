"""The scores. Each is work on a block, a sum over blocks, and a finish."""
