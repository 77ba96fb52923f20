"""Training the evidence model in JAX."""
