"""Start a new lesson. `templates/` is laid out as the course is."""
