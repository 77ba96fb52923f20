format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence, departure, length, sequel, goal]
description: 'Standards: sevenths and secondary dominants'
sources:
- OpenEWLD (Simonetta), from Wikifonia's users, MIT licence
- The Public Domain Song Anthology (Berger and Israels), CC0
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
weights:
  submodels:
    melody: {smoothing: 4096.0, filter: 0.093, follow: 0.0, ahead: 0.0, take: 0.037}
    accent: {smoothing: 4096.0, filter: 0.01, follow: 0.325, ahead: 0.0, take: 0.042}
    arrival: {smoothing: 1024.0, filter: 0.244, follow: 0.309, ahead: 0.0, take: 0.142}
    figure: {smoothing: 2048.0, filter: 0.186, follow: 0.0, ahead: 0.0, take: 0.143}
    approach: {smoothing: 4096.0, filter: 0.0, follow: 0.058, ahead: 0.202, take: 0.0}
    lead_in: {smoothing: 1024.0, filter: 0.123, follow: 0.129, ahead: 0.198, take: 0.052}
    phrase: {smoothing: 512.0, filter: 0.462, follow: 0.211, ahead: 0.23, take: 0.27}
    cadence: {smoothing: 1024.0, filter: 0.305, follow: 0.287, ahead: 0.0, take: 0.201}
    departure: {smoothing: 2048.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.048}
    length: {smoothing: 4096.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.085}
    sequel: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.194}
    goal: {smoothing: 2048.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.017}
  bigram: {smoothing: 128.0, weight: 0.958, stay: -0.151, follow: 0.926, ahead: 0.953, take: 0.905}
  memory: {any_beat: -9.19, last_beats: 1.59, last_bars: 0.27, note_on_beat: 1.01, whole_bars: 1.96, pairs_of_bars: 1.31,
    fours_of_bars: 2.51, distance: 0.21}
  network: {songbook: standards, weight: 0.5}
habits: {fit: 1.3, clash: 0.5, convention: 0.25, caution: 0.0, variety: 0.35, plainness: -0.15, steadiness: 0.25}
pattern: held
patterns: {}
