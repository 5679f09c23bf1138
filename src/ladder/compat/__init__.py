"""What only programs written for an earlier release need. No new code should use it."""
