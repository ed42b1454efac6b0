"""Says what the optimizer did to each op, and why, from the facts of its own e-graphs."""
