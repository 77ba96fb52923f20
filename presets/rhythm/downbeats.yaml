format: 1
kind: rhythm
tables: [bias0, bias1, bias2, bias3, changes, changes_bias, chords, chords_bias, figures, head, head_bias,
  input, kernel0, kernel1, kernel2, kernel3, mix0, mix1, mix2, mix3]
description: The beat and the bars from a take's notes
sources:
- OpenScore Lieder, CC0
- The Public Domain Song Anthology (Berger, Israels), CC0
- GuitarSet (Xi, Bittner, Pauwels, Ye, Bello), CC BY 4.0
