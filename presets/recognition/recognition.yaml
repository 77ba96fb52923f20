format: 1
kind: recognition
tables: [bias0, bias1, bias2, bias3, head, head_bias, kernel0, kernel1, kernel2, kernel3]
description: Tells apart voice, solo, bass, guitar, piano, ensemble
sources:
- Offered under CC BY-SA 4.0, since some of the recordings are share-alike.
- The recordings, notes and sound fonts of the instrument presets, whose files credit them.
