"""How likely each ending of a run is, and how long it will take."""
