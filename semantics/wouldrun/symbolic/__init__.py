"""Every scenario at once: the rules traced into a circuit, the search over it, and witnesses."""
