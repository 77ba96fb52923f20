"""Fits the model of played chords."""
