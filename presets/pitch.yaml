format: 1
kind: pitch-model
tables: [duration, voice, polyphony, neighbour, bernoulli, register, harmony, chord_bigram]
description: Five submodels over 24 chords, from 750 pop piano parts and art songs
sources: ['POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick),
    MIT licence', 'OpenScore Lieder, CC0']
frame_s: 0.01
interpolation: log-linear
submodels: {harmony: 0.5661, duration: 0.2406, voice: 0.7087, polyphony: 0.5777, neighbour: 0.7625, bernoulli: -1.8881}
