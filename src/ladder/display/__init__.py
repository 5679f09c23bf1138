"""Showing a run: in the terminal, or as a page. Nothing below this package prints."""
