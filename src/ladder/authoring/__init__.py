"""Writing the course: recording lessons, building notes, notebooks and the site, scaffolds."""
