"""The live screen. It runs in a process of its own, so that drawing never delays a note."""
