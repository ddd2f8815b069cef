"""Ways to factorise a round. Each is a chain of stages that runs alike on one block or many."""
