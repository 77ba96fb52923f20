format: 1
kind: singer
tables: [steps]
description: Measured on 115 sung clips and 100 spoken ones
sources:
- PJS (Koguchi and Takamichi), CC BY-SA 4.0
- SingReal (Schwabe, Murgul and Heizmann), Apache 2.0
- Speech of LibriSpeech (Panayotov et al.), speechocean762 (Zhang et al.), FLEURS (Conneau et al.) and
  the AMI Meeting Corpus (Carletta et al.), CC BY 4.0
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
- OpenEWLD (Simonetta), from Wikifonia's users, MIT licence
- The Public Domain Song Anthology (Berger and Israels), CC0
errors: {spread_semitones: 0.22, slide_semitone_s: 0.054, stray: 0.064, onset_spread_s: 0.026, lost: 0.128,
  lost_repeats: 0.167, extra: 0.018}
singing: [2.62, 2.4, -0.73, 1.14]
