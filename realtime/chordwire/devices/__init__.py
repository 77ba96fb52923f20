"""Adapters for sound cards, MIDI ports and JACK. Each library is imported on first use."""
