"""From the tables that users have to the blocks of one matrix."""
