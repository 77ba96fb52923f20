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
      filter: [0.1550000011920929, 0.05299999937415123]
      take: [0.1550000011920929, 0.05299999937415123]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    accent:
      smoothing: 128.0
      filter: [0.11699999868869781, 0.06199999898672104]
      take: [0.11699999868869781, 0.06199999898672104]
      follow: [0.06599999964237213, 0.00800000037997961]
      ahead: [0.0, 0.0]
    arrival:
      smoothing: 128.0
      filter: [0.1599999964237213, 0.07900000363588333]
      take: [0.1599999964237213, 0.07900000363588333]
      follow: [0.04100000113248825, 0.006000000052154064]
      ahead: [0.0, 0.0]
    figure:
      smoothing: 32.0
      filter: [0.1860000044107437, 0.12200000137090683]
      take: [0.1860000044107437, 0.12200000137090683]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    approach:
      smoothing: 128.0
      filter: [0.13699999451637268, 0.06400000303983688]
      take: [0.13699999451637268, 0.06400000303983688]
      follow: [0.013000000268220901, 0.0020000000949949026]
      ahead: [0.014000000432133675, 0.0020000000949949026]
    lead_in:
      smoothing: 64.0
      filter: [0.17100000381469727, 0.08500000089406967]
      take: [0.17100000381469727, 0.08500000089406967]
      follow: [0.008999999612569809, 0.0010000000474974513]
      ahead: [0.008999999612569809, 0.0010000000474974513]
    phrase:
      smoothing: 256.0
      filter: [0.1860000044107437, 0.10000000149011612]
      take: [0.1860000044107437, 0.10000000149011612]
      follow: [0.003000000026077032, 0.0]
      ahead: [0.003000000026077032, 0.0]
    cadence:
      smoothing: 32.0
      filter: [0.17800000309944153, 0.09099999815225601]
      take: [0.17800000309944153, 0.09099999815225601]
      follow: [0.05299999937415123, 0.007000000216066837]
      ahead: [0.0, 0.0]
  bigram: {smoothing: 64.0, weight: 0.965, stay: -0.018, follow: 1.005, ahead: 1.007}
  memory: {any_beat: -8.35, last_beats: 1.77, last_bars: 0.45, note_on_beat: 3.94, whole_bars: 5.58, pairs_of_bars: 0.63,
    fours_of_bars: 1.76, distance: -0.37}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
