"""Tools: describing them, checking their arguments, and reaching them over MCP."""
