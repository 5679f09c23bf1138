"""One reader for each kind of file. Each turns bytes into the blocks of `blocks.py`."""
