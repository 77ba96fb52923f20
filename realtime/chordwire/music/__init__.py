"""What every stage means by a note, a scale, a key, a chord and a bar."""
