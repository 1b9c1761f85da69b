"""The public functions: plain arguments in, data out. Users import them from `wouldrun`."""
