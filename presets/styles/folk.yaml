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
    melody: {smoothing: 512.0, filter: 0.078, follow: 0.0, ahead: 0.0, take: 0.199}
    accent: {smoothing: 1024.0, filter: 0.075, follow: 0.336, ahead: 0.0, take: 0.06}
    arrival: {smoothing: 512.0, filter: 0.17, follow: 0.206, ahead: 0.0, take: 0.055}
    figure: {smoothing: 256.0, filter: 0.274, follow: 0.0, ahead: 0.0, take: 0.174}
    approach: {smoothing: 1024.0, filter: 0.123, follow: 0.164, ahead: 0.273, take: 0.11}
    lead_in: {smoothing: 512.0, filter: 0.029, follow: 0.127, ahead: 0.169, take: 0.064}
    phrase: {smoothing: 256.0, filter: 0.226, follow: 0.205, ahead: 0.216, take: 0.272}
    cadence: {smoothing: 512.0, filter: 0.149, follow: 0.288, ahead: 0.0, take: 0.154}
    departure: {smoothing: 1024.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.0}
    length: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.032}
    sequel: {smoothing: 256.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.112}
    goal: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.115}
  bigram: {smoothing: 64.0, weight: 0.944, stay: -0.136, follow: 0.909, ahead: 0.941, take: 0.913}
  memory: {any_beat: -8.42, last_beats: 2.4, last_bars: 0.24, note_on_beat: 1.46, whole_bars: 2.71, pairs_of_bars: 1.83,
    fours_of_bars: 2.5, distance: -0.48}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.35}
pattern: held
patterns: {}
