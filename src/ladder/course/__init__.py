"""The course itself: finding lessons, running them, and generating their notes and notebooks."""
