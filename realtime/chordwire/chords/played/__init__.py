"""Names the chords that are played, where the rest of `chords` finds them for a melody."""
