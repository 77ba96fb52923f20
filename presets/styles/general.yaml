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
    melody: {smoothing: 512.0, filter: 0.081, follow: 0.0, ahead: 0.0, take: 0.167}
    accent: {smoothing: 512.0, filter: 0.06, follow: 0.372, ahead: 0.0, take: 0.044}
    arrival: {smoothing: 512.0, filter: 0.194, follow: 0.265, ahead: 0.0, take: 0.076}
    figure: {smoothing: 256.0, filter: 0.31, follow: 0.0, ahead: 0.0, take: 0.206}
    approach: {smoothing: 1024.0, filter: 0.106, follow: 0.184, ahead: 0.323, take: 0.074}
    lead_in: {smoothing: 256.0, filter: 0.117, follow: 0.129, ahead: 0.192, take: 0.059}
    phrase: {smoothing: 256.0, filter: 0.328, follow: 0.201, ahead: 0.215, take: 0.243}
    cadence: {smoothing: 256.0, filter: 0.231, follow: 0.334, ahead: 0.0, take: 0.145}
    departure: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.0}
    length: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.095}
    sequel: {smoothing: 128.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.214}
    goal: {smoothing: 512.0, filter: 0.0, follow: 0.0, ahead: 0.0, take: 0.076}
  bigram: {smoothing: 64.0, weight: 0.91, stay: -0.172, follow: 0.987, ahead: 1.01, take: 0.971}
  memory: {any_beat: -7.91, last_beats: 2.45, last_bars: 0.56, note_on_beat: 1.73, whole_bars: 1.83, pairs_of_bars: 0.83,
    fours_of_bars: 0.46, distance: 0.51}
  network: {songbook: any, weight: 0.5}
habits: {fit: 2.3, clash: 0.5, convention: 0.2, caution: 0.3, variety: 0.0, plainness: 0.03, steadiness: 0.45}
pattern: held
patterns: {}
