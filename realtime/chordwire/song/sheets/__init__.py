"""Readers of lead sheets and charts. They hold no engine, and the trainer reads with them too."""
