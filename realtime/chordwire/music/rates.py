"""The sample rates that the engine takes, and the hop by which its stages step."""

LOWEST_RATE_HZ = 8_000
HIGHEST_RATE_HZ = 192_000

# Partials above 8 kHz say little about pitch, and one inner rate makes every stage rate-free.
ANALYSIS_RATE_HZ = 16_000
HOP_SAMPLES = 160
HOP_S = HOP_SAMPLES / ANALYSIS_RATE_HZ
