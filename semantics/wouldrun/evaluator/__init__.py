"""One scenario: the choices that a script makes, and when things happen on a simulated clock."""
