"""Reads rule files and turns them into plain egglog."""
