"""Readers: a model's text in, one plain meaning or a named refusal out."""
