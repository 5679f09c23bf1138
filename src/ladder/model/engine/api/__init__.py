"""The HTTP APIs that llama.cpp has built in, for a runtime that has none."""
