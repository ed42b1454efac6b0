"""Plumbing, and the names of flags, which several layers share."""
