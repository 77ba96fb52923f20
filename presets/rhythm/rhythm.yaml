format: 1
kind: rhythm
tables: [gaps, openings, contours, starts, bar_weights, pulse_ratios, pulse_gaps]
description: Rhythms of 1077 melodies, for tracking beat and bar
sources:
- POP909 (Wang, Chen et al.), MIT
- OpenEWLD (Simonetta), from Wikifonia's users, MIT
- The Public Domain Song Anthology (Berger, Israels), CC0
feels:
- {beats_per_bar: 4, swung: false, bpm: 62.0, share: 0.366}
- {beats_per_bar: 4, swung: false, bpm: 104.0, share: 0.414}
- {beats_per_bar: 4, swung: false, bpm: 104.0, share: 0.561}
- {beats_per_bar: 4, swung: false, bpm: 70.0, share: 0.17}
- {beats_per_bar: 4, swung: false, bpm: 71.0, share: 0.363}
- {beats_per_bar: 4, swung: false, bpm: 100.0, share: 0.33}
- {beats_per_bar: 3, swung: false, bpm: 104.0, share: 0.269}
- {beats_per_bar: 2, swung: false, bpm: 104.0, share: 0.158}
- {beats_per_bar: 2, swung: true, bpm: 104.0, share: 0.289}
