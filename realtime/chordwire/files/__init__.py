"""Reading recordings, MIDI and labels, and writing results whole."""
