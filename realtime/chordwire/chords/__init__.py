"""Choosing chords: the vocabulary, the submodels, the forward filter and the offline decoder."""
