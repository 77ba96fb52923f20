format: 1
kind: pitch-model
tables: [duration, voice, polyphony, neighbour, bernoulli, register, harmony, chord_bigram]
description: Five submodels over 24 chords, from 750 pop piano parts and art songs
sources:
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
- OpenScore Lieder, CC0
frame_s: 0.01
interpolation: log-linear
submodels: {harmony: 0.5662, duration: 0.2413, voice: 0.708, polyphony: 0.5778, neighbour: 0.7632, bernoulli: -1.8891}
