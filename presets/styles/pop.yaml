format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence, departure, length, sequel, goal]
description: 'Pop ballads: triads in loops'
sources:
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
weights:
  submodels:
    melody: {smoothing: 1024.0, filter: 0.132, follow: 0.0, ahead: 0.0, take: 0.168}
    accent: {smoothing: 1024.0, filter: 0.05, follow: 0.375, ahead: 0.0, take: 0.066}
    arrival: {smoothing: 256.0, filter: 0.326, follow: 0.238, ahead: 0.0, take: 0.06}
    figure: {smoothing: 512.0, filter: 0.349, follow: 0.0, ahead: 0.0, take: 0.267}
    approach: {smoothing: 512.0, filter: 0.11, follow: 0.219, ahead: 0.377, take: 0.144}
    lead_in: {smoothing: 256.0, filter: 0.092, follow: 0.099, ahead: 0.195, take: 0.092}
    phrase: {smoothing: 512.0, filter: 0.278, follow: 0.239, ahead: 0.269, take: 0.286}
    cadence: {smoothing: 256.0, filter: 0.175, follow: 0.315, ahead: 0.0, take: 0.089}
    departure: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.197}
    length: {smoothing: 1024.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.036}
    sequel: {smoothing: 256.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.13}
    goal: {smoothing: 256.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.066}
  bigram: {smoothing: 128.0, weight: 0.919, stay: -0.251, follow: 1.029, ahead: 1.045, take: 0.962}
  memory: {any_beat: -7.4, last_beats: 3.92, last_bars: 1.05, note_on_beat: 3.27, whole_bars: 1.62, pairs_of_bars: 0.6,
    fours_of_bars: 0.85, distance: 0.41}
  network: {songbook: pop, weight: 0.5}
habits: {fit: 1.2, clash: 0.5, convention: 0.3, caution: 0.3, variety: 0.0, plainness: 0.1, steadiness: 0.35}
pattern: held
patterns: {}
