format: 1
kind: recognition
tables: [bias0, bias1, bias2, bias3, head, head_bias, kernel0, kernel1, kernel2, kernel3]
description: Tells apart voice, solo, bass, guitar, piano, ensemble
sources:
- Real playing and singing, single notes and sound fonts, as credited for the instrument presets
