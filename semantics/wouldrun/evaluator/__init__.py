"""One scenario, played through the rules."""
