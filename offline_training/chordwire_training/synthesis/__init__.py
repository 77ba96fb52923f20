"""Seeded training audio: timbres, ways of playing them, a singer, and rooms to record them in."""
