"""From evidence to note-ons, bends and note-offs."""
