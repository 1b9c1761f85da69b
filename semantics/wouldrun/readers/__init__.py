"""Files to model. Jobs come back unvalidated."""
