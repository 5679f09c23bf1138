"""Grading: exercises, the final project, a class, and a model on the probes."""
