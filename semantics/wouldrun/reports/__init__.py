"""Answers to text, in each output format."""
