"""Chordwire in a window: a server on this machine, its page, and the processes behind them."""
