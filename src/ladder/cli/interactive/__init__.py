"""The terminal side of `ladder agent` and `ladder tools`."""
