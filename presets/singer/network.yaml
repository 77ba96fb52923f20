format: 1
kind: singer
tables: [inputs, recurrent, bias, live, take, songbooks, chords, scales]
description: Chords under a voice, from 1071 lead sheets
sources:
- POP909 (Wang, Chen et al.) with the chords of POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick), MIT
  licence
- OpenEWLD (Simonetta), from Wikifonia's users, MIT licence
- The Public Domain Song Anthology (Berger and Israels), CC0
- PJS (Koguchi and Takamichi), CC BY-SA 4.0
- SingReal (Schwabe, Murgul and Heizmann), Apache 2.0
