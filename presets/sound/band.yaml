format: 1
kind: sound
tables: [zones, hz, phases, levels, colours]
description: The partials and noise of real notes, for the built-in sound
sources:
- Wurlitzer (Greg Sullivan), CC BY 3.0
- Headroom Piano (Bengt Nilsson), CC BY 4.0
- Spanish guitar (FreePats), CC0
- Martin steel-string guitar (Jeff Learman), CC0
- Electric guitar, Emily (Karoryfer Samples), CC0
- Double bass, pizzicato (Karoryfer Samples), CC0
- Growlybass (Karoryfer Samples), CC0
- 'Drums: Gogodze Phu Vol II (Karoryfer Samples), CC0'
- 'Cymbals: MuldjordKit (Lars Muldjord, FreePats), CC BY 4.0. Drum samples provided by DrumGizmo.org.'
patches:
  electric-piano:
    programs: [4, 5]
    release_ms: 45.0
    tilt_db: 11.0
    width: 0.25
  piano:
    programs: [0, 1, 2, 3]
    release_ms: 60.0
    tilt_db: 10.7
    width: 0.25
  nylon-guitar:
    programs: [24]
    release_ms: 40.0
    tilt_db: 5.0
    width: 0.2
  guitar:
    programs: [25]
    release_ms: 40.0
    tilt_db: 5.0
    width: 0.25
  electric-guitar:
    programs: [26, 27, 28, 29, 30]
    release_ms: 25.0
    tilt_db: 2.5
    width: 0.2
  upright-bass:
    programs: [32]
    release_ms: 40.0
    tilt_db: 2.5
    width: 0.0
  bass:
    programs: [33, 34, 35, 36, 37, 38, 39]
    release_ms: 25.0
    tilt_db: 2.7
    width: 0.0
  drums:
    programs: []
    release_ms: 0.0
    tilt_db: 0.0
    width: 0.0
