"""The platform, and nothing else. `run.py` is the whole, and each other file is a page of the documentation."""
