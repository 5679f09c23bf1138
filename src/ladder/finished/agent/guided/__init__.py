"""The guided protocol: a schema, worked examples and steering by code, for small models."""
