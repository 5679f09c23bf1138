"""Agents: ask again after a bad reply, and the one loop that serves every protocol."""
