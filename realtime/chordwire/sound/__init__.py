"""The built-in keyboard and click, and keeping them out of the microphone."""
