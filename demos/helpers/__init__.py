"""What several lessons share. A file named `..._from_NN` repeats what lesson NN taught."""
