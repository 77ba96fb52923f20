format: 1
kind: instrument
tables: [atoms, atom_pitches, evidence_taps, evidence_key_bias, evidence_gates, evidence_gate_bias, evidence_recurrent,
  evidence_head, evidence_head_bias, evidence_output, evidence_output_bias]
description: Acoustic or clean electric guitar, chords and lines
sources:
- Takes synthesised by the recipe, chordwire_training.recipes.instruments
- 'Sound fonts: FluidR3 (Frank Wen, MIT), MuseScore General (S. Christian Collins, MIT), TimGM6mb (Tim
  Brechbill, GPL-2; only its rendered sound is used)'
- 'Single notes: tonejs-instruments (Nick Brosowsky, CC BY 3.0), FreePats (CC0)'
family: guitar
low_pitch: 35
high_pitch: 88
one_note: false
onset_window_ms: 80
start_probability: 0.68
deadline_ms: 57
end_lag_ms: -10
end_probability: 0.2
hold_ms: 20
late_start_probability: 0.99
sure_probability: 0.8
patience_ms: 42
latest_ms: 64
prior_weight: 0.2
