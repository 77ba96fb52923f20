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
      filter: [0.367000013589859, 0.15800000727176666]
      take: [0.367000013589859, 0.15800000727176666]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    accent:
      smoothing: 128.0
      filter: [0.0949999988079071, 0.01899999938905239]
      take: [0.0949999988079071, 0.01899999938905239]
      follow: [0.36800000071525574, 0.09200000017881393]
      ahead: [0.0, 0.0]
    arrival:
      smoothing: 256.0
      filter: [0.125, 0.1550000011920929]
      take: [0.125, 0.1550000011920929]
      follow: [0.1889999955892563, 0.0689999982714653]
      ahead: [0.0, 0.0]
    figure:
      smoothing: 64.0
      filter: [0.39899998903274536, 0.29600000381469727]
      take: [0.39899998903274536, 0.29600000381469727]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    approach:
      smoothing: 64.0
      filter: [0.2669999897480011, -0.14499999582767487]
      take: [0.2669999897480011, -0.14499999582767487]
      follow: [0.25, 0.04600000008940697]
      ahead: [0.35600000619888306, 0.052000001072883606]
    lead_in:
      smoothing: 64.0
      filter: [0.008999999612569809, 0.1509999930858612]
      take: [0.008999999612569809, 0.1509999930858612]
      follow: [0.11100000143051147, 0.019999999552965164]
      ahead: [0.19099999964237213, 0.03200000151991844]
    phrase:
      smoothing: 128.0
      filter: [0.3630000054836273, 0.10000000149011612]
      take: [0.3630000054836273, 0.10000000149011612]
      follow: [0.17000000178813934, 0.0]
      ahead: [0.1940000057220459, 0.0]
    cadence:
      smoothing: 64.0
      filter: [0.02500000037252903, 0.2619999945163727]
      take: [0.02500000037252903, 0.2619999945163727]
      follow: [0.25099998712539673, 0.05900000035762787]
      ahead: [0.0, 0.0]
  bigram: {smoothing: 64.0, weight: 0.908, stay: -0.26, follow: 1.018, ahead: 1.038}
  memory: {any_beat: -7.22, last_beats: 6.11, last_bars: 0.12, note_on_beat: 0.95, whole_bars: -0.34,
    pairs_of_bars: 0.73, fours_of_bars: 1.39, distance: -0.01}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
