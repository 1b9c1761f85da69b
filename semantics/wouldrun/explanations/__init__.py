"""Causes and assumptions in English, and the catalogue of rules."""
