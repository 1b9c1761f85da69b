"""The platform's decisions, each written once as a pure function."""
