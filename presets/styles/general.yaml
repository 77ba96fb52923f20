format: 1
kind: style
tables: [tonality, bigram, key_changes, kinds, continuation, melody, accent, arrival, figure, approach,
  lead_in, phrase, cadence]
description: Plain chords for any song
sources: ['POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick),
    MIT licence', 'OpenEWLD (Simonetta), from Wikifonia''s users, MIT licence', 'The Public Domain Song
    Anthology (Berger and Israels), CC0']
weights:
  submodels:
    melody:
      smoothing: 128.0
      filter: [0.28700000047683716, 0.14000000059604645]
      take: [0.28700000047683716, 0.14000000059604645]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    accent:
      smoothing: 256.0
      filter: [0.06499999761581421, 0.07100000232458115]
      take: [0.06499999761581421, 0.07100000232458115]
      follow: [0.41499999165534973, 0.03700000047683716]
      ahead: [0.0, 0.0]
    arrival:
      smoothing: 256.0
      filter: [0.09799999743700027, 0.009999999776482582]
      take: [0.09799999743700027, 0.009999999776482582]
      follow: [0.2709999978542328, 0.039000000804662704]
      ahead: [0.0, 0.0]
    figure:
      smoothing: 32.0
      filter: [0.421999990940094, 0.43700000643730164]
      take: [0.421999990940094, 0.43700000643730164]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    approach:
      smoothing: 256.0
      filter: [0.03400000184774399, 0.054999999701976776]
      take: [0.03400000184774399, 0.054999999701976776]
      follow: [0.10100000351667404, -0.004000000189989805]
      ahead: [0.14399999380111694, -0.004999999888241291]
    lead_in:
      smoothing: 128.0
      filter: [0.1860000044107437, -0.10599999874830246]
      take: [0.1860000044107437, -0.10599999874830246]
      follow: [0.07000000029802322, 0.004000000189989805]
      ahead: [0.09700000286102295, 0.0020000000949949026]
    phrase:
      smoothing: 128.0
      filter: [0.1770000010728836, 0.10000000149011612]
      take: [0.1770000010728836, 0.10000000149011612]
      follow: [0.06499999761581421, 0.0]
      ahead: [0.07400000095367432, 0.0]
    cadence:
      smoothing: 64.0
      filter: [0.13500000536441803, 0.26499998569488525]
      take: [0.13500000536441803, 0.26499998569488525]
      follow: [0.289000004529953, 0.03700000047683716]
      ahead: [0.0, 0.0]
  bigram: {smoothing: 64.0, weight: 0.905, stay: -0.191, follow: 1.04, ahead: 1.078}
  memory: {any_beat: -10.72, last_beats: 0.2, last_bars: 0.48, note_on_beat: 0.55, whole_bars: 3.68, pairs_of_bars: 3.0,
    fours_of_bars: 0.64, distance: 0.65}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
