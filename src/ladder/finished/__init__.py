"""The finished tools: `ladder agent`, `ladder search` and `ladder serve`, and their parts."""
