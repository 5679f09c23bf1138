"""A tool as a model sees it: its schema, and the checks on a call to it."""
