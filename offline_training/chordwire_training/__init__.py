"""The offline trainer: corpora, learning, evaluation and the recipes of the factory presets."""
