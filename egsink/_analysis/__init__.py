"""Facts about the IR: effects, aliasing, dominance, frequencies and liveness."""
