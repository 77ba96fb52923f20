"""File formats: audio, MIDI, labels and charts. No engine runs here."""
