"""What the `train` extra brings, and how to get it."""

TRAINING_LIBRARIES = ("jax", "joblib", "matplotlib", "mir_eval", "music21", "optax")
INSTALL_TRAINER = 'pip install ".[train]"'
