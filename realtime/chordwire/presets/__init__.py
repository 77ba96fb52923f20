"""Finding, reading and writing presets. Each stage checks its own kind."""
