"""Reads, prints and runs StableHLO with jaxlib.

`installed`, `job`, `machine` and `survey` can be imported without JAX.
"""
