"""The self-check: what is wrong with the audio and MIDI set-up, and the cure."""
