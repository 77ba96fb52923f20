"""Songbooks and scores: from MusicXML, ABC and MIDI files to notes, chords, bars and keys."""
