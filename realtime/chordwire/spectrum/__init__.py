"""From sound at any sample rate to causal log-frequency magnitudes."""
