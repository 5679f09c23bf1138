"""MCP plumbing: connecting to servers, and serving."""
