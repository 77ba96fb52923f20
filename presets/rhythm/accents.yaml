format: 1
kind: rhythm
tables: [bias0, bias1, bias2, bias3, bias4, bias5, bias6, bias7, head, head_bias, input, kernel0, kernel1,
  kernel2, kernel3, kernel4, kernel5, kernel6, kernel7, mix0, mix1, mix2, mix3, mix4, mix5, mix6, mix7]
description: Beats and downbeats from a take's notes
sources:
- OpenScore Lieder, CC0
- The Public Domain Song Anthology (Berger, Israels), CC0
- GuitarSet (Xi, Bittner, Pauwels, Ye, Bello), CC BY 4.0
