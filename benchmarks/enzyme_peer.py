"""Puts the StableHLO of standard input through Enzyme-JAX's default pipeline.

It runs in an environment of its own, and so imports nothing from this project.
"""

import sys

from enzyme_ad.jax import enzyme_call, full_optimization_pass_pipeline

# Enzyme-JAX's own ops and attributes must go before XLA can read the module.
CLEAN_UP = "tensor-empty-raise,drop-unsupported-attributes"

pipeline = f"{full_optimization_pass_pipeline().rstrip(',')},{CLEAN_UP}"
name, text = enzyme_call.run_pass_pipeline([], sys.stdin.read(), pipeline)
sys.stdout.write(text.replace(f"func.func private @{name}(", "func.func public @main("))
