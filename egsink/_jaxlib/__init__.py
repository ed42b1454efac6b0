"""Reads, prints and runs StableHLO with jaxlib. Only `installed` works without JAX."""
