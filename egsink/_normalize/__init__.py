"""Changes a function without rules: shares equal values, and drops what is unused."""
