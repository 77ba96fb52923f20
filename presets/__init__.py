"""The factory presets: instruments, styles and the pitch model."""
