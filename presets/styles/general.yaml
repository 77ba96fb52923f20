format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence, departure, length, sequel, goal]
description: Plain chords for any song
sources:
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
- OpenEWLD (Simonetta), from Wikifonia's users, MIT licence
- The Public Domain Song Anthology (Berger and Israels), CC0
weights:
  submodels:
    melody: {smoothing: 512.0, filter: 0.081, follow: 0.0, ahead: 0.0, take: 0.172}
    accent: {smoothing: 512.0, filter: 0.061, follow: 0.379, ahead: 0.0, take: 0.042}
    arrival: {smoothing: 512.0, filter: 0.197, follow: 0.271, ahead: 0.0, take: 0.078}
    figure: {smoothing: 256.0, filter: 0.312, follow: 0.0, ahead: 0.0, take: 0.213}
    approach: {smoothing: 1024.0, filter: 0.102, follow: 0.186, ahead: 0.323, take: 0.082}
    lead_in: {smoothing: 256.0, filter: 0.119, follow: 0.132, ahead: 0.195, take: 0.063}
    phrase: {smoothing: 256.0, filter: 0.331, follow: 0.201, ahead: 0.215, take: 0.244}
    cadence: {smoothing: 256.0, filter: 0.234, follow: 0.338, ahead: 0.0, take: 0.145}
    departure: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.0}
    length: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.097}
    sequel: {smoothing: 128.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.219}
    goal: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.088}
  bigram: {smoothing: 64.0, weight: 0.904, stay: -0.175, follow: 0.985, ahead: 1.009, take: 0.967}
  memory: {any_beat: -7.87, last_beats: 2.44, last_bars: 0.56, note_on_beat: 1.76, whole_bars: 1.81, pairs_of_bars: 0.81,
    fours_of_bars: 0.45, distance: 0.52}
habits: {fit: 1.7, clash: 0.5, convention: 0.2, plainness: 0.0, steadiness: 0.3}
pattern: held
patterns: {}
