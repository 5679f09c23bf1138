"""Retrieval: a folder becomes passages, and a query ranks them."""
