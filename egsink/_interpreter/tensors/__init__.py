"""Tensors of scalars as numpy arrays. Nothing that plain optimization needs may import this."""
