"""Chooses one node for each class of a saturated e-graph."""
