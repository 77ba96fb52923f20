format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence, departure, length, sequel, goal]
description: 'Traditional songs: mostly I, IV and V'
sources:
- The Public Domain Song Anthology (Berger and Israels), CC0
- OpenEWLD (Simonetta), from Wikifonia's users, MIT licence
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
weights:
  submodels:
    melody: {smoothing: 512.0, filter: 0.072, follow: 0.0, ahead: 0.0, take: 0.186}
    accent: {smoothing: 1024.0, filter: 0.072, follow: 0.336, ahead: 0.0, take: 0.088}
    arrival: {smoothing: 512.0, filter: 0.175, follow: 0.186, ahead: 0.0, take: 0.058}
    figure: {smoothing: 256.0, filter: 0.28, follow: 0.0, ahead: 0.0, take: 0.231}
    approach: {smoothing: 1024.0, filter: 0.14, follow: 0.162, ahead: 0.296, take: 0.101}
    lead_in: {smoothing: 512.0, filter: 0.009, follow: 0.117, ahead: 0.16, take: 0.078}
    phrase: {smoothing: 256.0, filter: 0.234, follow: 0.22, ahead: 0.235, take: 0.247}
    cadence: {smoothing: 512.0, filter: 0.143, follow: 0.289, ahead: 0.0, take: 0.138}
    departure: {smoothing: 1024.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.0}
    length: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.072}
    sequel: {smoothing: 256.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.075}
    goal: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.0}
  bigram: {smoothing: 64.0, weight: 0.963, stay: -0.13, follow: 0.899, ahead: 0.926, take: 0.9}
  memory: {any_beat: -8.49, last_beats: 2.47, last_bars: 0.26, note_on_beat: 1.4, whole_bars: 2.65, pairs_of_bars: 1.78,
    fours_of_bars: 2.46, distance: -0.48}
  network: {songbook: traditional, weight: 0.5}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, caution: 0.3, variety: 0.0, plainness: 0.2, steadiness: 0.35}
pattern: held
patterns: {}
