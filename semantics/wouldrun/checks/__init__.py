"""Design findings, a file per family."""
