format: 1
kind: instrument
tables: [atoms, atom_pitches, evidence_taps, evidence_key_bias, evidence_gates, evidence_gate_bias, evidence_recurrent,
  evidence_head, evidence_head_bias, evidence_output, evidence_output_bias]
description: One wind or bowed instrument
sources:
- Takes synthesised by the recipe, chordwire_training.recipes.instruments
- 'Sound fonts: FluidR3 (Frank Wen, MIT), MuseScore General (S. Christian Collins, MIT), TimGM6mb (Tim
  Brechbill, GPL-2; only its rendered sound is used)'
- 'Single notes: tonejs-instruments (Nick Brosowsky, CC BY 3.0), Karoryfer Samples (CC0)'
family: solo
low_pitch: 34
high_pitch: 96
one_note: true
onset_window_ms: 110
deadline_ms: 95
start_probability: 0.85
sure_probability: 0.9
patience_ms: 50
end_lag_ms: 0
quietest_db: -26
hold_ms: 30
late_start_probability: 0.98
shortest_repeat_ms: 80
