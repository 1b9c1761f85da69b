"""Expectations, properties and recorded runs, held against the rules."""
