"""Analyses recorded notes into the partials and noise that the built-in sound plays."""
