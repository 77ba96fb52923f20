"""Scores of presets, styles and pitch models against labels, as tables, JSON and plots."""
