"""StableHLO as a graph of values: what tensor rules match, and what the kernel model prices."""
