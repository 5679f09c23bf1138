"""What goes into a request when not everything fits: which tools, results and turns."""
