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
      filter: 0.287
      take: 0.287
      follow: 0
      ahead: 0
    accent:
      smoothing: 256.0
      filter: 0.065
      take: 0.065
      follow: 0.415
      ahead: 0
    arrival:
      smoothing: 256.0
      filter: 0.098
      take: 0.098
      follow: 0.271
      ahead: 0
    figure:
      smoothing: 32.0
      filter: 0.422
      take: 0.422
      follow: 0
      ahead: 0
    approach:
      smoothing: 256.0
      filter: 0.034
      take: 0.034
      follow: 0.101
      ahead: 0.144
    lead_in:
      smoothing: 128.0
      filter: 0.186
      take: 0.186
      follow: 0.07
      ahead: 0.097
    phrase:
      smoothing: 128.0
      filter: 0.177
      take: 0.177
      follow: 0.065
      ahead: 0.074
    cadence:
      smoothing: 64.0
      filter: 0.135
      take: 0.135
      follow: 0.289
      ahead: 0
  bigram: {smoothing: 64.0, weight: 0.905, stay: -0.191, follow: 1.04, ahead: 1.078}
  memory: {any_beat: -10.72, last_beats: 0.2, last_bars: 0.48, note_on_beat: 0.55, whole_bars: 3.68, pairs_of_bars: 3.0,
    fours_of_bars: 0.64, distance: 0.65}
habits: {fit: 1.5, clash: 0.5, convention: 0.3, plainness: 0.2, steadiness: 0.5}
pattern: held
patterns: {}
