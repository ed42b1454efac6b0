"""The built-in rule files, installed as package data."""
