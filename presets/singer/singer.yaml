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
errors: {spread_semitones: 0.214, slide_semitone_s: 0.056, stray: 0.061, onset_spread_s: 0.027, lost: 0.06,
  lost_repeats: 0.136, extra: 0.026}
singing: [2.72, 2.42, -0.7, 1.18]
