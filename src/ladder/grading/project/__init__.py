"""The final project: laying one out, and checking any project by what it does."""
