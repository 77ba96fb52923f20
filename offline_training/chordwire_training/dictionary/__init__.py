"""Harmonic NN-K-SVD: a dictionary with one atom a pitch, learned from unlabelled audio."""
