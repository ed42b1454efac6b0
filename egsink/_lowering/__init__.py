"""Turns a function into terms, facts and the places where rules are tried."""
