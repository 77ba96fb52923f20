format: 1
kind: instrument
tables: [atoms, atom_pitches, evidence_taps, evidence_key_bias, evidence_gates, evidence_gate_bias, evidence_recurrent,
  evidence_head, evidence_head_bias, evidence_output, evidence_output_bias]
description: Piano, close or in a room
sources:
- Takes synthesised by the recipe, chordwire_training.recipes.instruments
- 'Sound fonts: FluidR3 (Frank Wen, MIT), MuseScore General (S. Christian Collins, MIT), TimGM6mb (Tim
  Brechbill, GPL-2; only its rendered sound is used)'
- 'Single notes: tonejs-instruments (Nick Brosowsky, CC BY 3.0), Salamander Grand Piano (Alexander Holm,
  CC BY 3.0), FreePats (CC0)'
- 'Scores: OpenScore Lieder (CC0), POP909-CL (Yao, Chen, Dubnov and Berg-Kirkpatrick, MIT)'
family: piano
low_pitch: 21
high_pitch: 108
one_note: false
onset_window_ms: 90
start_probability: 0.75
deadline_ms: 50
sure_probability: 0.85
patience_ms: 35
prior_weight: 0.1
late_start_probability: 0.95
latest_ms: 68
end_probability: 0.6
end_lag_ms: 40
treble_velocity_db: 2.5
