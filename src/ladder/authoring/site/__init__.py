"""The course as a static site. It works from disk, with no network."""
