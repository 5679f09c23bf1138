"""The built-in engine: getting a model as a GGUF file, and serving it with llama.cpp."""
