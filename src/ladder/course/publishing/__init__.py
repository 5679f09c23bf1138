"""Building the notes' quotes, the notebooks and the site from the scripts."""
