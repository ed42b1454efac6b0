"""The transformations that are plain Python, and no egglog rules."""
