format: 1
kind: pitch-model
tables: [duration, voice, polyphony, neighbour, bernoulli, register, harmony, chord_bigram]
description: 12 pieces, blended with pitch
sources: []
frame_s: 0.01
interpolation: log-linear
submodels: {harmony: 0.8121, duration: 0.5072, voice: 0.4883, polyphony: 0.8799, neighbour: -0.7711, bernoulli: -0.7855}
