format: 1
kind: grooves
tables: [pop.drums, pop.fills, pop.bass, pop.chords, rock.drums, rock.fills, rock.bass, rock.chords, ballad.drums,
  ballad.fills, ballad.bass, ballad.chords, country.drums, country.fills, country.bass, country.chords,
  swing.drums, swing.fills, swing.bass, swing.chords, shuffle.drums, shuffle.fills, shuffle.bass, shuffle.chords,
  bossa.drums, bossa.fills, bossa.bass, bossa.chords, funk.drums, funk.fills, funk.bass, funk.chords,
  jazz-waltz.drums, jazz-waltz.fills, jazz-waltz.bass, jazz-waltz.chords, jig.drums, jig.fills, jig.bass,
  jig.chords, pop-waltz.drums, pop-waltz.fills, pop-waltz.bass, pop-waltz.chords, ballad-waltz.drums,
  ballad-waltz.fills, ballad-waltz.bass, ballad-waltz.chords, country-waltz.drums, country-waltz.fills,
  country-waltz.bass, country-waltz.chords, six-eight.drums, six-eight.fills, six-eight.bass, six-eight.chords]
description: What drums, bass and chords play in the band's patterns
sources:
- Groove MIDI Dataset (Gillick, Roberts, Engel, Eck, Bamman), CC BY 4.0
- GuitarSet (Xi, Bittner, Pauwels, Ye, Bello), CC BY 4.0
- POP909 (Wang, Chen et al.) and POP909-CL (Yao, Chen, Dubnov, Berg-Kirkpatrick), MIT
grooves:
  pop:
    beats_per_bar: 4
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 378, bass: 2953, chords: 2259}
  rock:
    beats_per_bar: 4
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 432, bass: 0, chords: 171}
  ballad:
    beats_per_bar: 4
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 562, bass: 0, chords: 1414}
  country:
    beats_per_bar: 4
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 22, bass: 0, chords: 133}
  swing:
    beats_per_bar: 4
    steps_per_beat: 3
    bars: 1
    strum_s: 0.0075
    improvised: true
    bars_heard: {drums: 245, bass: 0, chords: 212}
  shuffle:
    beats_per_bar: 4
    steps_per_beat: 3
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 34, bass: 0, chords: 0}
  bossa:
    beats_per_bar: 4
    steps_per_beat: 4
    bars: 2
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 203, bass: 0, chords: 96}
  funk:
    beats_per_bar: 4
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 363, bass: 0, chords: 64}
  jazz-waltz:
    beats_per_bar: 3
    steps_per_beat: 3
    bars: 1
    strum_s: 0.0075
    improvised: true
    bars_heard: {drums: 53, bass: 0, chords: 247}
  jig:
    beats_per_bar: 2
    steps_per_beat: 3
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 0, bass: 0, chords: 0}
  pop-waltz:
    beats_per_bar: 3
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 0, bass: 0, chords: 0}
  ballad-waltz:
    beats_per_bar: 3
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 0, bass: 0, chords: 0}
  country-waltz:
    beats_per_bar: 3
    steps_per_beat: 4
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 0, bass: 0, chords: 0}
  six-eight:
    beats_per_bar: 2
    steps_per_beat: 3
    bars: 1
    strum_s: 0.0075
    improvised: false
    bars_heard: {drums: 41, bass: 0, chords: 0}
