"""From recordings of one instrument to a preset for it."""
