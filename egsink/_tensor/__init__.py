"""Optimizes StableHLO: egglog matches the tensor rules, and a search goes by the kernel price."""
