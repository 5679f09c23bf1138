"""Model access: settings, live providers, recordings, and the `openai` client above them."""
