format: 1
kind: played-chords
tables: [chroma, overall, bias, evidence, evidence_bias, moves, texture, texture_bias]
description: Names the chords that are played
sources:
- GuitarSet (Xi, Bittner, Pauwels, Ye and Bello), CC BY 4.0
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
