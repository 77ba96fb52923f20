format: 1
kind: instrument
tables: [atoms, atom_pitches, evidence_taps, evidence_key_bias, evidence_gates, evidence_gate_bias, evidence_recurrent,
  evidence_head, evidence_head_bias, evidence_output, evidence_output_bias]
description: Electric or plucked upright bass
sources:
- Takes synthesised by the recipe, chordwire_training.recipes.instruments
- 'Sound fonts: FluidR3 (Frank Wen, MIT), MuseScore General (S. Christian Collins, MIT), TimGM6mb (Tim
  Brechbill, GPL-2; only its rendered sound is used)'
- 'Single notes: tonejs-instruments (Nick Brosowsky, CC BY 3.0), FreePats (CC0)'
family: bass
low_pitch: 23
high_pitch: 67
one_note: true
onset_window_ms: 100
deadline_ms: 85
start_probability: 0.94
late_start_probability: 0.98
sure_probability: 0.96
patience_ms: 65
quietest_db: -26
