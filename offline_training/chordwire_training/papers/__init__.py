"""Reproduces the tables of the papers that Chordwire builds on. No preset depends on it."""
