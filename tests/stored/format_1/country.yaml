base: general
habits: {steadiness: 1.5}
pattern: country
patterns:
  country:
    beats: 4
    strokes:
      - {beat: 0, length: 1, play: root, velocity: 80}
      - {beat: 1, length: 0.5}
      - {beat: 2, length: 1, play: fifth}
      - {beat: 3, length: 0.5}
