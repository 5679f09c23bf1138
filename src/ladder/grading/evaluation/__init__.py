"""Measure a model: probes run through the lessons' own code, and code alone scores them."""
