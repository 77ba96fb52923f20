format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence]
description: 'Standards: sevenths and secondary dominants'
sources: ['OpenEWLD (Simonetta), from Wikifonia''s users, MIT licence', 'The Public Domain Song Anthology
    (Berger and Israels), CC0']
weights:
  submodels:
    melody:
      smoothing: 2048.0
      filter: 0.423
      take: 0.423
      follow: 0
      ahead: 0
    accent:
      smoothing: 2048.0
      filter: 0.047
      take: 0.047
      follow: 0.478
      ahead: 0
    arrival:
      smoothing: 1024.0
      filter: 0.14
      take: 0.14
      follow: 0.377
      ahead: 0
    figure:
      smoothing: 2048.0
      filter: 0.363
      take: 0.363
      follow: 0
      ahead: 0
    approach:
      smoothing: 2048.0
      filter: 0.093
      take: 0.093
      follow: 0.089
      ahead: 0.133
    lead_in:
      smoothing: 512.0
      filter: 0.177
      take: 0.177
      follow: 0.111
      ahead: 0.137
    phrase:
      smoothing: 1024.0
      filter: 0.459
      take: 0.459
      follow: 0.076
      ahead: 0.081
    cadence:
      smoothing: 1024.0
      filter: 0.03
      take: 0.03
      follow: 0.302
      ahead: 0
  bigram: {smoothing: 512.0, weight: 0.885, stay: -0.04, follow: 1.049, ahead: 1.099}
  memory: {any_beat: -12.71, last_beats: 0.77, last_bars: 0.55, note_on_beat: 0.06, whole_bars: 2.24,
    pairs_of_bars: 0.57, fours_of_bars: -1.5, distance: 1.9}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
