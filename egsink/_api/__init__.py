"""The public stages of the optimizer, and what looks inside an e-graph."""
