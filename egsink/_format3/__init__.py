"""Rule format 3: patterns on tensor ops for egglog to find, and what to check and build there."""
