format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence]
description: 'Pop ballads: triads in loops'
sources: ['POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick),
    MIT licence']
weights:
  submodels:
    melody:
      smoothing: 128.0
      filter: 0.367
      take: 0.367
      follow: 0
      ahead: 0
    accent:
      smoothing: 128.0
      filter: 0.095
      take: 0.095
      follow: 0.368
      ahead: 0
    arrival:
      smoothing: 256.0
      filter: 0.125
      take: 0.125
      follow: 0.189
      ahead: 0
    figure:
      smoothing: 64.0
      filter: 0.399
      take: 0.399
      follow: 0
      ahead: 0
    approach:
      smoothing: 64.0
      filter: 0.267
      take: 0.267
      follow: 0.25
      ahead: 0.356
    lead_in:
      smoothing: 64.0
      filter: 0.009
      take: 0.009
      follow: 0.111
      ahead: 0.191
    phrase:
      smoothing: 128.0
      filter: 0.363
      take: 0.363
      follow: 0.17
      ahead: 0.194
    cadence:
      smoothing: 64.0
      filter: 0.025
      take: 0.025
      follow: 0.251
      ahead: 0
  bigram: {smoothing: 64.0, weight: 0.908, stay: -0.26, follow: 1.018, ahead: 1.038}
  memory: {any_beat: -7.22, last_beats: 6.11, last_bars: 0.12, note_on_beat: 0.95, whole_bars: -0.34,
    pairs_of_bars: 0.73, fours_of_bars: 1.39, distance: -0.01}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
