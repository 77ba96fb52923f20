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
      filter: [0.4230000078678131, 0.05000000074505806]
      take: [0.4230000078678131, 0.05000000074505806]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    accent:
      smoothing: 2048.0
      filter: [0.04699999839067459, 0.1850000023841858]
      take: [0.04699999839067459, 0.1850000023841858]
      follow: [0.4779999852180481, 0.06800000369548798]
      ahead: [0.0, 0.0]
    arrival:
      smoothing: 1024.0
      filter: [0.14000000059604645, 0.27000001072883606]
      take: [0.14000000059604645, 0.27000001072883606]
      follow: [0.37700000405311584, 0.061000000685453415]
      ahead: [0.0, 0.0]
    figure:
      smoothing: 2048.0
      filter: [0.3630000054836273, 0.23000000417232513]
      take: [0.3630000054836273, 0.23000000417232513]
      follow: [0.0, 0.0]
      ahead: [0.0, 0.0]
    approach:
      smoothing: 2048.0
      filter: [0.09300000220537186, -0.014999999664723873]
      take: [0.09300000220537186, -0.014999999664723873]
      follow: [0.08900000154972076, 0.009999999776482582]
      ahead: [0.13300000131130219, 0.014000000432133675]
    lead_in:
      smoothing: 512.0
      filter: [0.1770000010728836, 0.2680000066757202]
      take: [0.1770000010728836, 0.2680000066757202]
      follow: [0.11100000143051147, 0.01600000075995922]
      ahead: [0.13699999451637268, 0.019999999552965164]
    phrase:
      smoothing: 1024.0
      filter: [0.45899999141693115, 0.10000000149011612]
      take: [0.45899999141693115, 0.10000000149011612]
      follow: [0.07599999755620956, 0.0]
      ahead: [0.08100000023841858, 0.0]
    cadence:
      smoothing: 1024.0
      filter: [0.029999999329447746, 0.14399999380111694]
      take: [0.029999999329447746, 0.14399999380111694]
      follow: [0.3019999861717224, 0.04500000178813934]
      ahead: [0.0, 0.0]
  bigram: {smoothing: 512.0, weight: 0.885, stay: -0.04, follow: 1.049, ahead: 1.099}
  memory: {any_beat: -12.71, last_beats: 0.77, last_bars: 0.55, note_on_beat: 0.06, whole_bars: 2.24,
    pairs_of_bars: 0.57, fours_of_bars: -1.5, distance: 1.9}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
