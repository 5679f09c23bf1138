"""The measured figures in `results/`, as tables for the notes and the docs."""
