"""The last stage: scale, transposition, channels and bends, and settling notes for files."""
