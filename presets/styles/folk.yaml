format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence]
description: 'Traditional songs: mostly I, IV and V'
sources: ['The Public Domain Song Anthology (Berger and Israels), CC0', 'OpenEWLD (Simonetta), from Wikifonia''s
    users, MIT licence', 'POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and
    Berg-Kirkpatrick), MIT licence']
weights:
  submodels:
    melody:
      smoothing: 64.0
      filter: 0.155
      take: 0.155
      follow: 0
      ahead: 0
    accent:
      smoothing: 128.0
      filter: 0.117
      take: 0.117
      follow: 0.066
      ahead: 0
    arrival:
      smoothing: 128.0
      filter: 0.16
      take: 0.16
      follow: 0.041
      ahead: 0
    figure:
      smoothing: 32.0
      filter: 0.186
      take: 0.186
      follow: 0
      ahead: 0
    approach:
      smoothing: 128.0
      filter: 0.137
      take: 0.137
      follow: 0.013
      ahead: 0.014
    lead_in:
      smoothing: 64.0
      filter: 0.171
      take: 0.171
      follow: 0.009
      ahead: 0.009
    phrase:
      smoothing: 256.0
      filter: 0.186
      take: 0.186
      follow: 0.003
      ahead: 0.003
    cadence:
      smoothing: 32.0
      filter: 0.178
      take: 0.178
      follow: 0.053
      ahead: 0
  bigram: {smoothing: 64.0, weight: 0.965, stay: -0.018, follow: 1.005, ahead: 1.007}
  memory: {any_beat: -8.35, last_beats: 1.77, last_bars: 0.45, note_on_beat: 3.94, whole_bars: 5.58, pairs_of_bars: 0.63,
    fours_of_bars: 1.76, distance: -0.37}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
