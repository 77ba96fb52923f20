"""Preset files: finding, reading, checking and writing them."""
