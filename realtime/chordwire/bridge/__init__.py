"""The engine's side of the plugin. `plugin/` in the repository holds the other side."""
