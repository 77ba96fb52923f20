format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence, departure, length, sequel, goal]
description: 60 songs, blended with general
sources:
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
- OpenEWLD (Simonetta), from Wikifonia's users, MIT licence
- The Public Domain Song Anthology (Berger and Israels), CC0
weights:
  submodels:
    melody: {smoothing: 4.0, filter: 0.098, follow: 0.0, ahead: 0.0, take: 0.171}
    accent: {smoothing: 4.0, filter: 0.087, follow: 0.386, ahead: 0.0, take: 0.051}
    arrival: {smoothing: 4.0, filter: 0.221, follow: 0.283, ahead: 0.0, take: 0.084}
    figure: {smoothing: 4.0, filter: 0.318, follow: 0.0, ahead: 0.0, take: 0.209}
    approach: {smoothing: 4.0, filter: 0.106, follow: 0.184, ahead: 0.315, take: 0.076}
    lead_in: {smoothing: 4.0, filter: 0.121, follow: 0.135, ahead: 0.194, take: 0.064}
    phrase: {smoothing: 4.0, filter: 0.33, follow: 0.223, ahead: 0.3, take: 0.242}
    cadence: {smoothing: 4.0, filter: 0.234, follow: 0.346, ahead: 0.0, take: 0.145}
    departure: {smoothing: 32.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.008}
    length: {smoothing: 4.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.102}
    sequel: {smoothing: 4.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.22}
    goal: {smoothing: 8.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.077}
  bigram: {smoothing: 4.0, weight: 0.931, stay: -0.139, follow: 1.016, ahead: 1.048, take: 0.978}
  memory: {any_beat: -8.2, last_beats: 2.4, last_bars: 0.69, note_on_beat: 1.75, whole_bars: 1.64, pairs_of_bars: 0.71,
    fours_of_bars: 0.47, distance: -0.25}
habits: {fit: 2.3, clash: 0.5, convention: 0.2, caution: 0.3, variety: 0.0, plainness: 0.03, steadiness: 0.45}
pattern: held
patterns: {}
